"""Downloads whisper-tiny from Hugging Face, and makes its encoder take sound."""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

REPOSITORY = "Xenova/whisper-tiny"
RATE, SECONDS, WINDOW, HOP, BANDS = 16000, 30, 400, 160, 80
BINS = WINDOW // 2 + 1
# The log-mel spectrogram that Whisper was trained on, in the encoder's operator set.
SPECTROGRAM = f"""
    spectrogram (float[1, 1, {RATE * SECONDS}] samples) => (float[1, {BANDS}, ?] input_features)
    <int64[6] ends = {{0, 0, {WINDOW // 2}, 0, 0, {WINDOW // 2 - HOP}}},
     float silence = {{1e-10}}, float decade = {{{np.log(10)}}}, float depth = {{8}}, float four = {{4}}> {{
        mirrored = Pad<mode = "reflect">(samples, ends)
        spectrum = Conv<strides = [{HOP}]>(mirrored, waves)
        squares = Mul(spectrum, spectrum)
        energies = Conv(squares, bands)
        audible = Max(energies, silence)
        logarithms = Log(audible)
        bels = Div(logarithms, decade)
        loudest = ReduceMax<keepdims = 0>(bels)
        quietest = Sub(loudest, depth)
        floored = Max(bels, quietest)
        raised = Add(floored, four)
        input_features = Div(raised, four)
    }}
"""


def waves() -> NDArray[Any]:
    """The cosines and then the sines of a Fourier transform, under a Hann window."""
    angles = 2 * np.pi * np.outer(np.arange(BINS), np.arange(WINDOW)) / WINDOW
    return np.asarray(
        np.concatenate([np.cos(angles), np.sin(angles)]) * np.hanning(WINDOW + 1)[:-1]
    )


def bands() -> NDArray[Any]:
    """Triangles of equal area on Slaney's mel scale, which is linear up to 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, BANDS + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hertz = np.linspace(0, RATE / 2, BINS)
    triangles = [
        np.interp(hertz, corners[at : at + 3], [0, 2 / (corners[at + 2] - corners[at]), 0])
        for at in range(BANDS)
    ]
    return np.tile(triangles, 2)


def encoder() -> onnx.ModelProto:
    model = onnx.load(hf_hub_download(REPOSITORY, "onnx/encoder_model.onnx"))
    front = onnx.parser.parse_graph(SPECTROGRAM)
    for name, array in (("waves", waves()[:, None]), ("bands", bands()[..., None])):
        front.initializer.append(onnx.numpy_helper.from_array(array.astype(np.float32), name))
    joint = [("input_features", "input_features")]
    graph = onnx.compose.merge_graphs(front, model.graph, joint, name="encode")
    # The other results are the weights of each attention.
    del graph.output[1:]
    model.graph.CopyFrom(graph)
    return model


def vocabulary() -> bytes:
    """Each token's bytes, after one byte for their count."""
    # The file spells a byte as that character, or else as the next that is past 255.
    plain = [it for it in range(256) if chr(it).isprintable() and it != ord(" ")]
    others = [it for it in range(256) if it not in plain]
    spellings = {256 + index: byte for index, byte in enumerate(others)}
    tokenizer = json.loads(Path(hf_hub_download(REPOSITORY, "tokenizer.json")).read_bytes())
    numbers = tokenizer["model"]["vocab"]
    tokens = [it.translate(spellings).encode("latin-1") for it in sorted(numbers, key=numbers.get)]
    return b"".join(bytes([len(it)]) + it for it in tokens)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the files go")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(encoder(), folder / "encoder.onnx")
    decoder = hf_hub_download(REPOSITORY, "onnx/decoder_model_merged.onnx")
    shutil.copyfile(decoder, folder / "decoder.onnx")
    (folder / "vocabulary.bin").write_bytes(vocabulary())


if __name__ == "__main__":
    main()
