"""Recognises panoramas that go all the way round, and cuts ordinary views from them."""

import numpy as np
from PIL import Image

LEAST_ASPECT = 1.9
# The G³ paper's views: 90° wide, shifted down with the verticals kept straight.
_YAWS = (45, 135, 225, 315)
_SHIFT_DOWN = np.tan(np.radians(15))
_COLUMNS, _LEAST_DETAIL = 256, 6


def is_all_round(image: Image.Image) -> bool:
    """True if the left and right edges join.

    GPano tags would say so too, but then stripping a file's metadata would change its answer.
    """
    if image.width < LEAST_ASPECT * image.height:
        return False
    pixels = np.asarray(image.resize((_COLUMNS, 96), Image.Resampling.BOX), np.float32)
    # From the left edge to the right, then between columns that lie ever further inside them.
    seam, *inside = np.abs(pixels - pixels[:, ::-1]).mean(axis=(0, 2))[: _COLUMNS // 12]
    steps = np.abs(np.diff(pixels, axis=1)).mean(axis=(0, 2))
    beside = np.r_[steps[:4], steps[-4:]].mean()
    if pixels[:, 0].std(axis=0).max() < _LEAST_DETAIL:  # A frame or bars join too.
        return False
    # An even sky over even ground joins anywhere, so the seam must join far better than that.
    return bool(seam < 1.7 * beside and seam < 0.4 * np.mean(inside) - 1)


def cut(panorama: Image.Image, width: int) -> list[Image.Image]:
    """Four views of 4:3. The horizon is taken to lie half-way up."""
    # Sampling skips pixels, so the source must not be much finer than the views.
    if panorama.width > 4 * width:
        height = round(panorama.height * 4 * width / panorama.width)
        panorama = panorama.resize((4 * width, max(height, 2)), Image.Resampling.BILINEAR)
    source = np.asarray(panorama)
    rows, columns = source.shape[:2]
    # A panorama that lacks its poles may not reach as far down as the paper's window.
    reach = np.tan(min(np.pi * rows / columns, 1.5))
    half = min(0.75, reach)
    across = np.linspace(-1, 1, width, dtype=np.float32)
    down = np.linspace(-half, half, max(round(width * half), 2), dtype=np.float32)
    down += min(_SHIFT_DOWN, reach - half)
    a_radian = np.float32(columns / (2 * np.pi))
    y = np.clip(rows / 2 - 0.5 + a_radian * np.arctan(down[:, None] / np.hypot(1, across)), 0, None)
    above = np.minimum(y.astype(np.intp), rows - 1)
    below, lower = np.minimum(above + 1, rows - 1), (y % 1)[..., None]
    views = []
    for yaw in _YAWS:
        x = columns / 2 - 0.5 + a_radian * (np.arctan(across) + np.float32(np.radians(yaw)))
        left, righter = x.astype(np.intp), (x % 1)[:, None]
        strip = (
            source[:, left % columns] * (1 - righter) + source[:, (left + 1) % columns] * righter
        )
        own = np.arange(width)
        pixels = strip[above, own] * (1 - lower) + strip[below, own] * lower
        views.append(Image.fromarray(pixels.round().astype(np.uint8)))
    return views
