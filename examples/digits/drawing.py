"""Draws 8x8 digits that vary as handwriting does, from pen strokes."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Stroke = list[tuple[float, float]]

SIDE = 8
SUBPIXELS = 3


def arc(x: float, y: float, width: float, height: float, start: float, end: float) -> Stroke:
    """Part of an ellipse around (x, y). Angles are in degrees, clockwise from the right."""
    angles = np.radians(np.linspace(start, end, 10))
    return [(x + width * np.cos(angle), y + height * np.sin(angle)) for angle in angles]


# For each digit, its ways of being written: one pen stroke each, with y pointing down.
STROKES: list[list[Stroke]] = [
    [arc(0, 0, 0.6, 1, 0, 360)],
    [[(0, -1), (0, 1)], [(-0.45, -0.4), (0.1, -1), (0.1, 1)]],
    [[*arc(0, -0.5, 0.5, 0.5, 190, 390), (-0.55, 1), (0.7, 1)]],
    [arc(0, -0.55, 0.5, 0.45, 200, 450) + arc(0, 0.45, 0.6, 0.55, 270, 510)],
    [
        [(0.3, 1), (0.3, -1), (-0.7, 0.4), (0.7, 0.4)],
        [(-0.1, -1), (-0.65, 0.3), (0.4, 0.3), (0.5, -0.4), (0.2, 1)],
    ],
    [[(0.6, -1), (-0.45, -1), *arc(0, 0.4, 0.6, 0.6, 225, 500)]],
    [arc(0.3, 0.3, 0.85, 1.3, 270, 180) + arc(0.05, 0.5, 0.6, 0.5, 180, -180)],
    [
        [(-0.6, -1), (0.6, -1), (-0.2, 1)],
        [(-0.5, -1), (0.5, -1), (-0.2, 1), (0.15, 0), (-0.4, 0), (0.7, 0)],
    ],
    [arc(0, -0.53, 0.48, 0.47, 90, 450) + arc(0, 0.47, 0.55, 0.53, 270, 630)],
    [
        [*arc(0, -0.5, 0.55, 0.5, 0, 360), (0.35, 1)],
        arc(0, -0.5, 0.55, 0.5, 0, 360) + arc(-0.1, 0.3, 0.7, 0.7, 0, 120),
    ],
]


def draw(digit: int, random: np.random.Generator) -> Floats:
    """One image of `digit`, from 0 (paper) to 1 (ink)."""
    stroke = np.array(STROKES[digit][random.integers(len(STROKES[digit]))], dtype=np.float64)
    stroke += random.normal(0, 0.06, stroke.shape)
    width, height = random.uniform(0.6, 0.95), random.uniform(0.7, 0.9)
    slant, tilt = random.normal(0, 0.15), random.normal(0, 0.08)
    stroke = stroke @ np.array([[width, tilt], [slant, height]]) + random.normal(0, 0.06, 2)

    inked = distances_to(stroke) < random.uniform(0.11, 0.24)
    image: Floats = inked.reshape(SIDE, SUBPIXELS, SIDE, SUBPIXELS).mean(axis=(1, 3))
    return np.clip(image + random.normal(0, 0.04, image.shape), 0, 1)


def distances_to(stroke: Floats) -> Floats:
    """The distance from each subpixel of the square from -1 to 1 to the nearest pen position."""
    count = SIDE * SUBPIXELS
    centres = (2 * np.arange(count) + 1) / count - 1
    points = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 1, 2)
    segments = np.diff(stroke, axis=0)
    offsets = points - stroke[:-1]
    along = np.clip((offsets * segments).sum(-1) / (segments**2).sum(-1), 0, 1)
    distances: Floats = np.linalg.norm(offsets - along[..., None] * segments, axis=-1).min(axis=1)
    return distances
