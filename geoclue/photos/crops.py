"""The part of a picture to judge: what the user chose, without plain borders."""

import re
from dataclasses import dataclass

import numpy as np
from PIL import Image

from geoclue.arrays import Floats, Pixels
from geoclue.errors import PhotoError, UsageError

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the width and the height."""
WHOLE_BOX: Box = (0, 0, 1, 1)

_EDGE = r"\s*(\d+(?:\.\d*)?|\.\d+)\s*(%|px)?\s*"
_LEAST_PIXELS = 8
_SAME_COLOUR = 14  # In levels: JPEG leaves about this much ringing on a flat border.
_SAMPLES_A_LINE = 64


@dataclass(frozen=True)
class Crop:
    """Left, top, right and bottom of the upright picture."""

    edges: tuple[float, ...]
    in_pixels: bool

    @classmethod
    def read(cls, text: str) -> Crop:
        if found := re.fullmatch(",".join([_EDGE] * 4), text):
            edges, units = [float(number) for number in found.groups()[::2]], found.groups()[1::2]
            in_percent = "%" in units
            # "0,0,100%,90%" is plain enough, but "10,10,90%,90%" could mean either.
            is_mixed = in_percent and any(e and u != "%" for e, u in zip(edges, units, strict=True))
            edges = [edge / 100 for edge in edges] if in_percent else edges
            is_sound = edges[0] < edges[2] and edges[1] < edges[3]
            if is_sound and not is_mixed and not (in_percent and max(edges) > 1):
                return cls(tuple(edges), in_pixels=max(edges) > 1)
        raise UsageError(
            f"The crop {text!r} should be the LEFT,TOP,RIGHT,BOTTOM edges of the part to keep, all "
            "in pixels or all in percent, such as 0,0,100%,85%."
        )

    def __str__(self) -> str:
        """As it can be typed."""
        return ",".join(f"{e:.10g}" if self.in_pixels else f"{100 * e:.6g}%" for e in self.edges)

    def least_share(self, size: tuple[int, int]) -> float:
        """The crop's shorter side against the picture's, whichever way up that is stored."""
        left, top, right, bottom = self.edges
        return min(right - left, bottom - top) / (min(size) if self.in_pixels else 1)

    def cut(self, image: Image.Image, reduction: float) -> Image.Image:
        """`reduction` is how many of the file's pixels one pixel of `image` spans."""
        width, height = (round(side * reduction) for side in image.size)
        sides = (width, height) * 2 if self.in_pixels else (1,) * 4
        left, top, right, bottom = (e / side for e, side in zip(self.edges, sides, strict=True))
        if max(right, bottom) > 1.01:
            raise PhotoError(f"the crop reaches beyond the picture, of about {width} x {height}")
        if min((right - left) * width, (bottom - top) * height) < _LEAST_PIXELS:
            raise PhotoError(f"the crop leaves fewer than {_LEAST_PIXELS} pixels a side")
        return part(image, (left, top, min(right, 1), min(bottom, 1)))


def part(image: Image.Image, box: Box) -> Image.Image:
    left, top, right, bottom = (round(e * s) for e, s in zip(box, image.size * 2, strict=True))
    return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def within(outer: Box, inner: Box) -> Box:
    """A box in a part of a picture, as a box in the whole."""
    x, y, width, height = *outer[:2], outer[2] - outer[0], outer[3] - outer[1]
    return x + width * inner[0], y + height * inner[1], x + width * inner[2], y + height * inner[3]


def corners_of(box: Box) -> Floats:
    left, top, right, bottom = box
    return np.array([(left, top), (left, bottom), (right, bottom), (right, top)], float)


def inside_borders(whole: Image.Image) -> Box:
    """Without bars, frames and mounts of one colour, and any caption that is written on them."""
    box = WHOLE_BOX
    for _ in range(2):  # Bars above and below must go before those at the sides show a sharp edge.
        before = box
        for across in (False, True):
            image = whole if box == WHOLE_BOX else part(whole, box)
            sampled = (image.width, _SAMPLES_A_LINE) if across else (_SAMPLES_A_LINE, image.height)
            lines = np.asarray(image.resize(sampled, Image.Resampling.NEAREST))
            lines = lines.swapaxes(0, 1) if across else lines
            start, end = _border(lines), len(lines) - _border(lines[::-1])
            if len(lines) > end - start >= max(len(lines) / 6, 32):
                first, last = int(start) / len(lines), int(end) / len(lines)
                box = within(box, (first, 0, last, 1) if across else (0, first, 1, last))
        if box == before:
            break
    return box


def _border(lines: Pixels) -> int:
    """How many of the first lines are border. It ends in a straight edge, and an even sky not."""
    colour = np.sort(lines[0], axis=0)[_SAMPLES_A_LINE // 2].astype(np.int16)
    if (np.abs(lines[0] - colour) > _SAME_COLOUR).mean() > 0.05:
        return 0
    apart = np.abs(lines - colour).max(axis=2)
    plain = (apart <= _SAME_COLOUR).mean(axis=1)
    # Writing fills a few lines at most; a picture goes on.
    run = max(len(lines) // 8, 1)
    lasting = np.convolve(plain, np.ones(run) / run, "valid") < 0.6
    edges = np.flatnonzero((plain[: len(lasting) - 3] > 0.9) & (plain[3 : len(lasting)] < 0.55))
    edges = edges[lasting[edges + 3]]
    if not len(edges):
        return 0
    border = apart[: edges[0] + 1]
    is_flat = np.median(border) <= 1 or len(border) <= 3  # The clearest sky has a gradient.
    return len(border) + 2 if is_flat and plain[: len(border)].mean() >= 0.7 else 0


def written_borders(whole: Image.Image, inside: Box) -> list[Box]:
    """Those of the borders around `inside` that carry something, as a post's frame does."""
    left, top, right, bottom = inside
    found = list[Box]()
    for box in ((0, 0, 1, top), (0, bottom, 1, 1), (0, top, left, bottom), (right, top, 1, bottom)):
        if min(box[2] - box[0], box[3] - box[1]) > 0.03:
            grey = np.asarray(part(whole, box).convert("L"), np.int16)[4:-4, 4:-4]
            if grey.size and (np.abs(grey - np.median(grey)) > 60).mean() > 0.002:
                found.append(box)
    return found
