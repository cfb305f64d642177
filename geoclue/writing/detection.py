"""Finds the lines of writing in a picture."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from geoclue.arrays import Floats, Ints
from geoclue.photos.crops import WHOLE_BOX, Box
from geoclue.writing.networks import DETECTOR
from geoclue.writing.shapes import Strip, connected_parts

PIXELS = 512 * 384  # For a view. Whatever an encoder can read in its own small square shows here.
_MOST_ENLARGED, _LONGEST = 1.5, 4096
_MOST_LINES = 120
_STEP = 32  # The network takes sides that are multiples of this.
_INSIDE, _SURE = 0.2, 0.45
_MARGIN = 1.6  # The network marks a line's core, and was trained to shrink it by about this.


@dataclass(frozen=True, eq=False)
class Detection:
    picture: Image.Image
    """As the network saw it, which the strips refer to."""
    scale: float
    """How many pixels of the picture that was given one of these spans."""
    lines: list[Strip]
    chances: Floats
    """That each pixel is writing. Writing that is too small to tell shows faintly."""
    layers: list[Floats]
    box: Box = WHOLE_BOX
    """Where it lies in the whole picture."""


def detect(
    picture: Image.Image, pixels: float = PIXELS, enlarge: float = _MOST_ENLARGED
) -> Detection:
    factor = min(math.sqrt(pixels / (picture.width * picture.height)), enlarge)
    factor = min(factor, _LONGEST / max(picture.size))
    width, height = (max(round(side * factor), 1) for side in picture.size)
    small = picture.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
    padding = (0, -height % _STEP), (0, -width % _STEP), (0, 0)
    [chance], *layers = DETECTOR.run(Image.fromarray(np.pad(np.asarray(small), padding, "edge")))
    chance = chance[:height, :width]
    lines = [
        _around(rows, columns, chance[rows, columns])
        for rows, columns in connected_parts(chance > _INSIDE)
        if len(rows) >= 12 and chance[rows, columns].mean() > _SURE
    ]
    lines.sort(key=lambda line: -line.height)
    return Detection(small, 1 / factor, lines[:_MOST_LINES], chance, layers)


def _around(rows: Ints, columns: Ints, weights: Floats) -> Strip:
    points = np.stack([columns, rows], axis=1) + 0.5
    offsets = points - np.average(points, axis=0, weights=weights)
    (across, both), (_, down) = (offsets.T * weights) @ offsets
    is_long = math.hypot(across - down, 2 * both) > 0.45 * (across + down)
    angle = math.atan2(2 * both, across - down) / 2 if is_long else 0.0
    angle += math.pi * (angle < -1.2)  # A column is read from the top.
    turn = np.array([(math.cos(angle), -math.sin(angle)), (math.sin(angle), math.cos(angle))])
    level = points @ turn
    low, high = level.min(axis=0), level.max(axis=0)
    (x, y), (length, height) = turn @ (low + high) / 2, high - low + 1
    margin = _MARGIN * length * height / (length + height)
    return Strip(float(x), float(y), float(length + margin), float(height + margin), angle)
