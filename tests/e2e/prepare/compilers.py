"""Rewrites `compilers/`: one program, compiled by each release that changed the format."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from . import own

FOLDER = Path(__file__).parent.parent / "compilers"
RELEASES = ["3.0", "3.5", "3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]
# These spellings work in every release.
TARGETS = {
    "vmvx": ["--iree-hal-target-backends=vmvx"],
    "cpu": [
        "--iree-hal-target-backends=llvm-cpu",
        "--iree-llvmcpu-target-triple=x86_64-unknown-unknown-eabi-elf",
        "--iree-llvmcpu-target-cpu=generic",
        "--iree-llvmcpu-debug-symbols=false",
    ],
    "vulkan": ["--iree-hal-target-backends=vulkan-spirv"],
}
SMALL = ["--iree-vm-bytecode-module-strip-source-map", "--iree-hal-executable-debug-level=0"]


def main() -> None:
    [program] = own.programs(seed=0, only="imports")
    FOLDER.mkdir(exist_ok=True)
    plan = json.dumps({"suite": "programs", **program.encode()})
    (FOLDER / "plan.json").write_text(plan + "\n")
    for release in RELEASES:
        print(f"Compiling with IREE {release}", file=sys.stderr)
        (FOLDER / release).mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as packages:
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
            package = f"iree-base-compiler=={release}.0"
            subprocess.run([*pip, "--target", packages, package], check=True)
            compiler = Path(packages, "iree/compiler/_mlir_libs/iree-compile")
            for target, flags in TARGETS.items():
                output = FOLDER / release / f"{target}.vmfb"
                command = [str(compiler), "-", *flags, *SMALL, "-o", str(output)]
                subprocess.run(command, input=program.source.encode(), check=True)


if __name__ == "__main__":
    main()
