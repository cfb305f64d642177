"""Turned rectangles, and the connected parts of a mask."""

import math
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from geoclue.arrays import Floats, Ints, Mask
from geoclue.photos.crops import Box


@dataclass(frozen=True)
class Strip:
    """A rectangle around a line of writing, in pixels."""

    x: float
    y: float
    length: float
    height: float
    angle: float = 0.0
    """In radians, clockwise."""

    @property
    def corners(self) -> Floats:
        """Top left, bottom left, bottom right and top right, as the writing is read."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        own = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * (self.length / 2, self.height / 2)
        corners: Floats = own @ np.array([(cos, sin), (-sin, cos)]) + (self.x, self.y)
        return corners

    def box(self, size: tuple[int, int]) -> Box:
        shares = np.clip(self.corners / size, 0, 1)
        (left, top), (right, bottom) = shares.min(axis=0).tolist(), shares.max(axis=0).tolist()
        return left, top, right, bottom

    def grown(self, left: float, top: float, right: float, bottom: float) -> Strip:
        along, down = (right - left) / 2, (bottom - top) / 2
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        x, y = self.x + along * cos - down * sin, self.y + along * sin + down * cos
        return Strip(x, y, self.length + left + right, self.height + top + bottom, self.angle)

    def moved(self, scale: float, left: float = 0, top: float = 0) -> Strip:
        x, y, length, height = (scale * v for v in (self.x, self.y, self.length, self.height))
        return replace(self, x=x + left, y=y + top, length=length, height=height)

    def holds(self, x: float, y: float) -> bool:
        cos, sin, x, y = math.cos(self.angle), math.sin(self.angle), x - self.x, y - self.y
        return abs(x * cos + y * sin) < self.length / 2 and abs(y * cos - x * sin) < self.height / 2

    def cut(self, picture: Image.Image, size: tuple[int, int]) -> Image.Image:
        """Level, with the picture's edge repeated where the strip reaches beyond it."""
        corners = self.corners
        low, high = np.floor(corners.min(axis=0)).astype(int) - 2, corners.max(axis=0) + 3
        (left, top), (right, bottom) = low, high.astype(int)
        start = np.clip(low, 0, np.subtract(picture.size, 1))
        end = np.clip((right, bottom), start + 1, picture.size)
        near = picture.crop((*start.tolist(), *end.tolist()))
        if near.size != (right - left, bottom - top):
            rows = np.clip(np.arange(top, bottom), start[1], end[1] - 1) - start[1]
            columns = np.clip(np.arange(left, right), start[0], end[0] - 1) - start[0]
            near = Image.fromarray(np.asarray(near)[rows][:, columns])
        finer = max(1, round(self.height / size[1]))  # Turning skips pixels; resizing does not.
        level = near.transform(
            (size[0] * finer, size[1] * finer),
            Image.Transform.QUAD,
            (corners - low).ravel().tolist(),
            Image.Resampling.BILINEAR,
        )
        return level.reduce(finer)


def connected_parts(mask: Mask) -> list[tuple[Ints, Ints]]:
    """The rows and columns of the pixels of each."""
    rows, edges = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    rows, starts, ends, width = rows[::2], edges[::2], edges[1::2], mask.shape[1] + 1
    # For each run of pixels, the runs in the row above that it touches.
    firsts = np.searchsorted(rows * width + ends, (rows - 1) * width + starts, "right")
    lasts = np.searchsorted(rows * width + starts, (rows - 1) * width + ends)
    leaders = list(range(len(rows)))

    def leader(run: int) -> int:
        while leaders[run] != run:
            leaders[run] = leaders[leaders[run]]
            run = leaders[run]
        return run

    for run, (first, last) in enumerate(zip(firsts.tolist(), lasts.tolist(), strict=True)):
        for other in range(first, last):
            leaders[leader(other)] = leader(run)
    if not leaders:
        return []
    labels = np.repeat([leader(run) for run in range(len(rows))], ends - starts)
    order, (down, across) = np.argsort(labels, kind="stable"), np.nonzero(mask)
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return [(down[group], across[group]) for group in groups]
