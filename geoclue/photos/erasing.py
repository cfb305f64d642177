"""Paints parts of a picture over with the colours around them."""

from collections.abc import Iterable

from PIL import Image, ImageDraw

from geoclue.arrays import Floats


def erased(picture: Image.Image, shapes: Iterable[Floats]) -> Image.Image:
    """Each shape is given by its corners, as shares of the width and the height."""
    kept = Image.new("L", picture.size, 255)
    for corners in shapes:
        ImageDraw.Draw(kept).polygon((corners * picture.size).ravel().tolist(), 0)
    if kept.getextrema()[0]:
        return picture
    levels = [Image.merge("RGBA", [*picture.split(), kept])]
    while max(levels[-1].size) > 1:
        *colours, known = levels[-1].reduce(2).split()
        levels.append(Image.merge("RGBA", [*colours, known.point(lambda a: min(3 * a, 255))]))
    filled = Image.new("RGBA", (1, 1), "grey")
    for level in reversed(levels):
        filled = Image.alpha_composite(filled.resize(level.size, Image.Resampling.BILINEAR), level)
    return filled.convert("RGB")
