"""Trains the digit classifier, and writes digits.mlir, sample.npy and expected.npy."""

import json
from pathlib import Path
from string import Template
from typing import NamedTuple

import numpy as np
from drawing import SIDE, Floats, draw
from numpy.typing import NDArray

Labels = NDArray[np.int64]

FOLDER = Path(__file__).parent
PIXELS = SIDE * SIDE
HIDDEN = 32
DIGITS = 10
SAMPLE_DIGIT = 3


class Network(NamedTuple):
    """A perceptron with one hidden layer."""

    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def hidden(self, images: Floats) -> Floats:
        return np.maximum(images @ self.hidden_weights + self.hidden_bias, 0)

    def probabilities(self, images: Floats) -> Floats:
        logits = self.hidden(images) @ self.output_weights + self.output_bias
        powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
        shares: Floats = powers / powers.sum(axis=-1, keepdims=True)
        return shares

    def gradients(self, images: Floats, labels: Labels) -> list[Floats]:
        """The gradient of the mean cross-entropy for each field."""
        hidden = self.hidden(images)
        output_error = (self.probabilities(images) - np.eye(DIGITS)[labels]) / len(labels)
        hidden_error = output_error @ self.output_weights.T * (hidden > 0)
        return [
            images.T @ hidden_error,
            hidden_error.sum(axis=0),
            hidden.T @ output_error,
            output_error.sum(axis=0),
        ]


def main() -> None:
    random = np.random.default_rng(0)
    network = train(*draw_many(20_000, random), random)

    images, labels = draw_many(2_000, random)
    accuracy = (network.probabilities(images).argmax(axis=1) == labels).mean()
    print(f"accuracy on {len(labels)} fresh drawings: {accuracy:.1%}")

    template = Template((FOLDER / "digits.mlir.in").read_text())
    literals = {name: literal(values) for name, values in network._asdict().items()}
    (FOLDER / "digits.mlir").write_text(template.substitute(literals))

    sample = draw(SAMPLE_DIGIT, random).astype(np.float32)
    expected = network.probabilities(sample.ravel().astype(np.float64))
    np.save(FOLDER / "sample.npy", sample)
    np.save(FOLDER / "expected.npy", expected.astype(np.float32))


def draw_many(count: int, random: np.random.Generator) -> tuple[Floats, Labels]:
    labels = random.integers(DIGITS, size=count)
    return np.array([draw(label, random).ravel() for label in labels]), labels


def train(images: Floats, labels: Labels, random: np.random.Generator) -> Network:
    """Stochastic gradient descent with weight decay."""
    network = Network(
        random.normal(0, (2 / PIXELS) ** 0.5, (PIXELS, HIDDEN)),
        np.zeros(HIDDEN),
        random.normal(0, (1 / HIDDEN) ** 0.5, (HIDDEN, DIGITS)),
        np.zeros(DIGITS),
    )
    for rate in np.linspace(0.3, 0, 20_000):
        batch = random.integers(len(labels), size=64)
        gradients = network.gradients(images[batch], labels[batch])
        for values, gradient in zip(network, gradients, strict=True):
            values -= rate * (gradient + 1e-3 * values)
    # Three decimals keep the MLIR short, and the scores are computed from the rounded weights.
    return Network(*(values.round(3) for values in network))


def literal(values: Floats) -> str:
    """The values as the body of an MLIR `dense<...>` attribute, one row on each line."""
    return json.dumps(values.tolist()).replace("], ", "],\n    ")


if __name__ == "__main__":
    main()
