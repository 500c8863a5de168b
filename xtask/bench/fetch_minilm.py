"""Saves all-MiniLM-L6-v2 for 32 tokens in a folder, with inputs and onnxruntime's answer."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download

SHAPE = (1, 32)


def main(folder: Path) -> None:
    model = onnx.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    for tensor in [*model.graph.input, *model.graph.output]:
        for dimension, size in zip(tensor.type.tensor_type.shape.dim, SHAPE, strict=False):
            dimension.dim_value = size
    onnx.save(model, folder / "model.onnx")

    tokens = np.random.default_rng(0).integers(1000, 30000, SHAPE)
    inputs = [tokens, np.ones_like(tokens), np.zeros_like(tokens)]
    for index, array in enumerate(inputs):
        np.save(folder / f"input{index}.npy", array)
    names = [tensor.name for tensor in model.graph.input]
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    np.save(folder / "expected.npy", session.run(None, dict(zip(names, inputs, strict=True)))[0])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
