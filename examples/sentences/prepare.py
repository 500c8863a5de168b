"""Downloads all-MiniLM-L6-v2 from Hugging Face, and compiles it for this machine."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download
from iree.compiler.tools import compile_file

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]


def download(name: str) -> str:
    return str(hf_hub_download(REPOSITORY, name))


def with_fixed_shapes(tokens: int) -> onnx.ModelProto:
    model = onnx.load(download("onnx/model.onnx"))
    for tensor in [*model.graph.input, *model.graph.output]:
        batch, sequence = tensor.type.tensor_type.shape.dim[:2]
        batch.dim_value, sequence.dim_value = 1, tokens
    return model


def prepare(folder: Path, *, tokens: int | None, embed_weights: bool) -> None:
    """Writes model.vmfb, vocab.txt and, unless the weights are embedded, model.irpa."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(download("vocab.txt"), folder / "vocab.txt")
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        source = download("onnx/model.onnx")
        if tokens is not None:
            source = str(scratch / "model.onnx")
            onnx.save(with_fixed_shapes(tokens), source)
        # The file's own opset, 11, does not compile.
        importer = ["-m", "iree.compiler.tools.import_onnx", "--opset-version=17"]
        if not embed_weights:
            weights = f"--save-params-to={scratch / 'model.irpa'}"
            importer += ["--externalize-params", weights]
        mlir = str(scratch / "model.mlir")
        subprocess.run([sys.executable, *importer, source, "-o", mlir], check=True)
        compile_file(mlir, output_file=str(scratch / "model.vmfb"), extra_args=FLAGS)
        # Renamed into place, since a running program may have the old files mapped.
        for made in [*scratch.glob("*.irpa"), scratch / "model.vmfb"]:
            made.replace(folder / made.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files go")
    folder = parser.parse_args().folder
    prepare(folder, tokens=None, embed_weights=False)


if __name__ == "__main__":
    main()
