"""Writes one of the benchmark's ONNX models to a folder, with inputs and onnxruntime's answer."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx_networks import Array, gpt2_step, mobilenet_v2, recurrent, resnet
from onnxruntime import quantization
from safetensors.numpy import load_file

# The dynamic sizes, by the names that the models give them.
SIZES = {"batch": 1, "batch_size": 1, "sequence_length": 128, "past": 20}
SIZES |= {"feature_size": 80, "encoder_sequence_length": 3000}
Writer = Callable[[Path], object]


def published(repository: str, name: str) -> Writer:
    return lambda file: shutil.copyfile(hf_hub_download(repository, f"onnx/{name}.onnx"), file)


def generated(network: Callable[[], onnx.ModelProto]) -> Writer:
    return lambda file: onnx.save(network(), file)


def trained_resnet(repository: str) -> Writer:
    return generated(lambda: resnet(load_file(hf_hub_download(repository, "model.safetensors"))))


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, file: Path) -> None:
        self.samples = [inputs_of(file)]

    def get_next(self) -> dict[str, Array] | None:
        return self.samples.pop() if self.samples else None


def quantised(original: str, activations: str, **options: bool) -> Writer:
    def write(file: Path) -> None:
        MODELS[original](file)
        kind = quantization.QuantType[activations]
        quantization.quantize_static(file, file, Calibration(file), activation_type=kind, **options)

    return write


MODELS: dict[str, Writer] = {
    "distilgpt2_step": generated(gpt2_step),
    "gru": generated(lambda: recurrent("GRU")),
    "lstm": generated(lambda: recurrent("LSTM")),
    "minilm_32": published("Xenova/all-MiniLM-L6-v2", "model"),
    "minilm_128": published("Xenova/all-MiniLM-L6-v2", "model"),
    "minilm_128_quantised": published("Xenova/all-MiniLM-L6-v2", "model_quantized"),
    "mobilenet_v2": generated(mobilenet_v2),
    "mobilenet_v2_int8": quantised("mobilenet_v2", "QInt8", per_channel=True),
    "resnet18": trained_resnet("timm/resnet18.a1_in1k"),
    "resnet18_int8": quantised("resnet18", "QInt8"),
    "resnet18_uint8": quantised("resnet18", "QUInt8"),
    "resnet50": trained_resnet("timm/resnet50.a1_in1k"),
    "whisper_encoder": published("Xenova/whisper-tiny", "encoder_model"),
}


def inputs_of(file: Path, sizes: dict[str, int] = SIZES) -> dict[str, Array]:
    random, arrays = np.random.default_rng(0), dict[str, Array]()
    for port in onnx.load(file).graph.input:
        tensor = port.type.tensor_type
        shape = [it.dim_value or sizes[it.dim_param] for it in tensor.shape.dim]
        if tensor.elem_type == onnx.TensorProto.FLOAT:
            arrays[port.name] = random.standard_normal(shape, np.float32)
        elif port.name == "input_ids":
            arrays[port.name] = random.integers(1000, 30000, shape)
        else:
            arrays[port.name] = np.ones(shape, np.int64)
    return arrays


def main(name: str, folder: Path) -> None:
    file = folder / "model.onnx"
    MODELS[name](file)
    inputs = inputs_of(file, SIZES | ({"sequence_length": 32} if name == "minilm_32" else {}))
    model = onnx.load(file)
    for port in model.graph.input:
        for dimension, size in zip(
            port.type.tensor_type.shape.dim, inputs[port.name].shape, strict=True
        ):
            # A cache grows from call to call.
            if dimension.dim_param != "past":
                dimension.dim_value = size
    onnx.save(model, file)
    np.savez(folder / "inputs.npz", allow_pickle=False, **inputs)
    for index, array in enumerate(inputs.values()):
        np.save(folder / f"input{index}.npy", array)
    np.save(folder / "expected.npy", onnxruntime.InferenceSession(file).run(None, inputs)[0])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
