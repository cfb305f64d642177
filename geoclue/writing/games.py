"""Recognises a screenshot of GeoGuessr by its map and its panels, and says where the game lies."""

import numpy as np
from PIL import Image

from geoclue.arrays import Floats
from geoclue.photos.crops import Box, part
from geoclue.writing.shapes import connected_parts

_WIDTH, _LEAST_ASPECT = 448, 1.3
_BLUENESS = np.array([-0.5, 0.3, 1], np.float32)
_CLEAR_MAP = 0.45
# Without the timer, the map must be clearer, and the picture wider than a camera's.
_MAP_ALONE, _SCREEN_ASPECT = 0.5, 1.55
_VIOLET = (120, 84, 222)
_SMALL_MAP, _OPEN_MAP = (0.76, 0.62), (0.5, 0.35)  # How far left and up it may start.
# The compass, the players' bars, the timer, the score, the buttons and the credits. The game's
# modes differ, and plain sky is little loss, so the places of all of them go.
_PANELS: tuple[Box, ...] = (
    (0, 0, 1, 0.13), (0, 0, 0.28, 0.22), (0.44, 0, 0.56, 0.22), (0.72, 0, 1, 0.22),
    (0.87, 0, 1, 0.27), (0, 0.47, 0.045, 1), (0, 0.78, 0.08, 1), (0, 0.975, 1, 1),
)  # fmt: skip
_ARROWS: Box = (0.4, 0.68, 0.6, 0.99)


def parts_of_game(picture: Image.Image) -> list[Box]:
    """None in any other picture."""
    if picture.width < _LEAST_ASPECT * picture.height:
        return []
    size = _WIDTH, max(round(_WIDTH * picture.height / picture.width), 60)
    pixels = np.asarray(picture.resize(size, Image.Resampling.BOX), np.float32)
    has_timer = _has_timer(picture)
    if not has_timer and picture.width < _SCREEN_ASPECT * picture.height:
        return []
    clearness, left, top = _map(pixels, *(_OPEN_MAP if has_timer else _SMALL_MAP))
    if clearness >= (_CLEAR_MAP if has_timer else _MAP_ALONE):
        return [*_PANELS, (left - 0.008, top - 0.025, 1, 1), *_arrows(picture)]
    return [*_PANELS, (0.8, 0.69, 1, 1), *_arrows(picture)] if has_timer else []


def _map(pixels: Floats, leftmost: float, highest: float) -> tuple[float, float, float]:
    """How clearly a pale blue rectangle fills the bottom right corner, and where it starts."""
    height, width = pixels.shape[:2]
    first_row, first_column, tall = (
        round(highest * height),
        round(leftmost * width),
        round(0.12 * height),
    )
    corner = pixels[first_row:, first_column : round(0.96 * width)]
    blue = corner @ _BLUENESS

    def edge(axis: int) -> Floats:
        step: Floats = np.tanh((np.roll(blue, -1, axis) - np.roll(blue, 1, axis)) / 12)
        return step

    def onwards(values: Floats, axis: int) -> Floats:
        sums: Floats = np.flip(np.flip(values, axis).cumsum(axis), axis)
        return sums

    def thin(edges: Floats, axis: int) -> Floats:
        beside = np.maximum(np.roll(edges, 3, axis), np.roll(edges, -3, axis))
        alone: Floats = edges - np.maximum(beside, 0)
        return alone

    def next_rows(values: Floats) -> Floats:
        sums = onwards(values, 0)
        means: Floats = (sums[:-tall] - sums[tall:]) / tall
        return means

    widths = np.arange(blue.shape[1], 0, -1, dtype=np.float32)
    left_edge = thin(next_rows(edge(1)), 1)
    top_edge = thin(onwards(edge(0), 1) / widths, 0)[:-tall]
    red, green, _ = corner.transpose(2, 0, 1)
    # Even half transparent, the map leaves nothing dark, and has sea and land.
    pale = next_rows(onwards((green > 95) & (corner[..., 2] > 85), 1) / widths)
    sea = next_rows(onwards(corner[..., 2] > red + 12, 1) / widths)
    land = next_rows(onwards(green > corner[..., 2] + 6, 1) / widths)
    clearness = np.minimum(left_edge, top_edge) * (pale > 0.9) * (sea > 0.12) * (land > 0.06)
    clearness = clearness[4:, 4 : -round(0.08 * width)]
    row, column = np.unravel_index(clearness.argmax(), clearness.shape)
    return (
        float(clearness.max()),
        (first_column + 4 + int(column)) / width,
        (first_row + 4 + int(row)) / height,
    )


def _has_timer(picture: Image.Image) -> bool:
    """Whether a thin outline in the game's violet stands alone near the middle of the top."""
    top = np.asarray(part(picture, (0, 0, 1, 0.2)), np.int16)
    red, green, blue = (np.abs(top[..., n] - level) for n, level in enumerate(_VIOLET))
    rows, columns = np.nonzero((red < 22) & (green < 18) & (blue < 38))
    inner = np.abs(columns / picture.width - 0.5) < 0.17
    if inner.sum() < 0.02 * picture.width or inner.mean() < 0.4:
        return False
    left, right = np.quantile(columns[inner], [0.02, 0.98]) / picture.width
    return bool(0.025 < right - left < 0.12 and np.ptp(rows[inner]) < 0.08 * picture.height)


def _arrows(picture: Image.Image) -> list[Box]:
    """The white chevrons on the road."""
    (width, height), (left, top, right, bottom) = picture.size, _ARROWS
    x, y = round(left * width), round(top * height)
    darkest = np.asarray(picture)[y : round(bottom * height), x : round(right * width)].min(axis=2)
    found: list[Box] = []
    for rows, columns in connected_parts(darkest > max(205, np.median(darkest) + 14)):
        wide, high = np.ptp(columns) / width, np.ptp(rows) / height
        if 0.012 < wide < 0.06 and high < 0.06:
            at = (
                x + columns.min() - 3,
                y + rows.min() - 3,
                x + columns.max() + 4,
                y + rows.max() + 6,
            )
            found.append(
                (
                    float(at[0] / width),
                    float(at[1] / height),
                    float(at[2] / width),
                    float(at[3] / height),
                )
            )
    return found[:6]
