"""Checks Yuree's all-MiniLM-L6-v2 against onnxruntime, as the example uses it and in three more forms."""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray
from prepare import download, prepare

TOLERANCE = 1e-4
STATIC_TOKENS = 32
SENTENCES = [
    "The cat sits on the mat.",
    "A naïve KITTEN is resting on a rug—isn't it?",
    "Interest rates rose by 0.25% in 東京.",
    "",
]


def cargo_run(package: str, *arguments: str) -> str:
    command = ["cargo", "run", "--quiet", f"--package={package}", "--", *arguments]
    return subprocess.check_output(command, cwd=Path(__file__).parent, encoding="utf-8")


class Oracle:
    def __init__(self) -> None:
        tokeniser = tokenizers.Tokenizer.from_file(download("tokenizer.json"))
        tokeniser.padding = None
        self.tokeniser = tokeniser.compile()
        self.session = onnxruntime.InferenceSession(download("onnx/model.onnx"))

    def inputs(self, sentences: list[str], width: int | None) -> list[NDArray[np.int64]]:
        rows = [self.tokeniser.encode(sentence).ids for sentence in sentences]
        width = width or max(map(len, rows))
        ids = np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
        return [ids, (ids != 0).astype(np.int64), np.zeros_like(ids)]

    def vectors(self, inputs: list[NDArray[np.int64]]) -> NDArray[np.float32]:
        names = [tensor.name for tensor in self.session.get_inputs()]
        return np.asarray(self.session.run(None, dict(zip(names, inputs, strict=True)))[0])


def module_error(oracle: Oracle, folder: Path, inputs: list[NDArray[np.int64]]) -> float:
    flags = [f"--parameters=model={path}" for path in folder.glob("model.irpa")]
    for index, array in enumerate(inputs):
        np.save(folder / f"input{index}.npy", array)
        flags.append(f"--input=@{folder}/input{index}.npy")
    output = folder / "output.npy"
    flags += ["--device=cpu", f"--output=@{output}"]
    cargo_run("yuree-cli", "run", str(folder / "model.vmfb"), *flags)
    return float(np.abs(np.load(output) - oracle.vectors(inputs)).max())


def example_error(oracle: Oracle, folder: Path) -> float:
    sums = np.array([oracle.vectors(oracle.inputs([it], None))[0].sum(0) for it in SENTENCES])
    embeddings = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    lines = cargo_run("sentences", str(folder), *SENTENCES).splitlines()
    printed = np.array([float(line.split()[0]) for line in lines])
    return float(np.abs(printed - embeddings @ embeddings[0]).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the compiled forms are kept")
    parent = parser.parse_args().folder.resolve()

    oracle, errors = Oracle(), {}
    for shapes, tokens in [("static", STATIC_TOKENS), ("dynamic", None)]:
        for weights in ["embedded", "irpa"]:
            folder = parent / f"{shapes}-{weights}"
            if not (folder / "model.vmfb").exists():
                prepare(folder, tokens=tokens, embed_weights=weights == "embedded")
            inputs = oracle.inputs(SENTENCES[:1] if tokens else SENTENCES, tokens)
            errors[folder.name] = module_error(oracle, folder, inputs)
    errors["the example"] = example_error(oracle, parent / "dynamic-irpa")

    for name, error in errors.items():
        print(f"{name:18} largest difference {error:.1e}")
    if not all(error <= TOLERANCE for error in errors.values()):
        sys.exit(f"a difference is over {TOLERANCE}")


if __name__ == "__main__":
    main()
