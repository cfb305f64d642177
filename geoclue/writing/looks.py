"""What tells writing that was laid over a picture from writing that was photographed.

An overlay tends to be exactly level, sharper than its surroundings, and of one pure colour that
takes no light from the scene.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from geoclue.arrays import Floats
from geoclue.photos.crops import within
from geoclue.writing.detection import Detection
from geoclue.writing.shapes import Strip

_GREY = np.array([0.3, 0.59, 0.11], np.float32)
_SHARES = (0.01, 0.5, 0.99)
_SLOPES = np.tan(np.radians([0, -0.6, 0.6, -1.5, 1.5, -3.5, 3.5]))


def features(found: Detection, strips: list[Strip]) -> Floats:
    """A row for each strip."""
    pixels = np.asarray(found.picture, np.float32) / 255
    whole = _tones(pixels[::4])
    rows: Iterator[list[Any]] = (
        [*_placing(s, found), *_ink(s, found, whole), *_levelness(s, pixels), *_layers(s, found)]
        for s in strips
    )
    return np.stack([np.hstack(row) for row in rows], dtype=np.float32)


def _placing(strip: Strip, found: Detection) -> list[float]:
    left, top, right, bottom = within(found.box, strip.box(found.picture.size))
    size = found.picture.size / np.subtract(found.box[2:], found.box[:2])
    gaps = min(left, 1 - right), min(top, 1 - bottom), abs(left + right - 1), abs(strip.angle)
    sizes = (
        strip.height / min(size),
        strip.length / strip.height,
        strip.height * min(found.scale, 1),
    )
    return [top, bottom, right - left, *(math.log(one + 0.004) for one in (*gaps, *sizes))]


def _tones(pixels: Floats) -> Floats:
    """The range of lightness, of colourfulness, and of the steps between neighbours."""
    grey, (red, green, blue) = pixels @ _GREY, pixels.transpose(2, 0, 1)
    colourful = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    steps = np.sqrt(np.abs(np.diff(grey, axis=1, append=grey[:, -1:])))
    return _quantiles(np.stack([grey, colourful, steps]).reshape(3, -1)).ravel()


def _quantiles(rows: Floats) -> Floats:
    return np.sort(rows, axis=1)[:, [int(share * (rows.shape[1] - 1)) for share in _SHARES]]


def _ink(strip: Strip, found: Detection, whole: Floats) -> list[Floats]:
    scale = min(1, 32 / strip.height)
    size = max(round(strip.length * scale), 8), max(round(strip.height * scale), 6)
    pixels = np.asarray(strip.cut(found.picture, size), np.float32) / 255
    flat, edge = pixels.reshape(-1, 3), np.concatenate([pixels[0], pixels[-1]])
    apart = np.abs(flat - (behind := np.median(edge, axis=0))).sum(axis=1)
    order, grey = np.argsort(apart), flat @ _GREY
    tenth, lightness = max(len(order) // 12, 2), np.argsort(grey)
    parts: list[Floats] = [own := _tones(pixels), own - whole]
    for chosen in (order[-tenth:], lightness[-tenth:], lightness[:tenth], order[: 3 * tenth]):
        colour, along = np.median(flat[chosen], axis=0), chosen % size[0] < size[0] / 2
        drift = (
            abs(grey[chosen][along].mean() - grey[chosen][~along].mean())
            if 0 < along.mean() < 1
            else 0
        )
        impurity = np.minimum(colour, 1 - colour)
        measures = np.abs(flat[chosen] - colour).mean(), drift, np.ptp(colour), *np.sort(impurity)
        parts += [colour, np.log(np.add(measures, 0.004))]
    for side in (pixels[0], pixels[-1]):
        measures = np.abs(np.diff(side, axis=0)).mean(), np.median(np.abs(side - behind))
        parts.append(np.log(np.add(measures, 0.002)))
    return parts


def _levelness(strip: Strip, pixels: Floats) -> list[Floats]:
    """How well edges line up when followed exactly level or upright, and slightly askew."""
    height, width = pixels.shape[:2]
    left, top, right, bottom = strip.grown(*[strip.height / 2] * 4).box((width, height))
    near = pixels[
        int(top * height) : int(bottom * height) + 2, int(left * width) : int(right * width) + 2
    ]
    parts = []
    for grey in (near @ _GREY, (near @ _GREY).T):
        steps = np.abs(np.diff(grey, axis=0, prepend=grey[:1]))
        starts = np.unique(np.linspace(0, steps.shape[1], 12, endpoint=False).astype(int))
        waves = np.fft.rfft(np.add.reduceat(steps, starts, axis=1), axis=0)
        turns = np.arange(len(waves))[:, None, None] * starts[:, None] * _SLOPES / len(steps)
        power = np.abs((waves[..., None] * np.exp(2j * np.pi * turns)).sum(axis=1)) ** 2
        sharp = np.arange(len(waves)) @ power + 1e-6
        ratios = np.log(sharp[0] / sharp[1:]).reshape(-1, 2)
        best = np.arange(len(waves)) @ np.abs(waves).sum(axis=1) ** 2 + 1e-6
        parts += [
            np.arcsinh(30 * ratios.min(axis=1)),
            ratios.max(axis=1),
            np.array([sharp[0] / best]),
        ]
    return parts


def _layers(strip: Strip, found: Detection) -> list[Floats]:
    """The detector's own view of the writing, and of what lies just above and below it."""
    corner, below, _, beside = strip.corners
    along = corner + np.linspace(0.08, 0.92, 10)[:, None] * (beside - corner)
    parts = []
    for depths in ([0.3, 0.5, 0.7], [-0.4, 1.4]):
        points = np.concatenate([along + depth * (below - corner) for depth in depths])
        for number, layer in enumerate(found.layers):
            x, y = (
                np.clip(points // (4 << number), 0, np.subtract(layer.shape[:0:-1], 1))
                .astype(int)
                .T
            )
            parts.append(layer[:, y, x].mean(axis=1))
    return parts
