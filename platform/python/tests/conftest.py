"""`cargo xtask package` runs these tests on the installed wheel."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models with spaces")
    subprocess.run([sys.executable, Path(__file__).with_name("make_models.py"), folder], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("YUREE_CACHE", str(folder / "cache"))
        yield folder
