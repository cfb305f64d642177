"""Examples of lines that were laid over a photo, and of lines that stand in it."""

import math
import random
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from geoclue.writing.detection import Detection, detect
from geoclue.writing.shapes import Strip
from writing_parts import drawing
from writing_parts.lettering import font_for, phrase

PHOTOGRAPHED, DRAWN_SIGN, CAPTION, _TOO_FAINT, POSTER = range(5)


def example(
    file: str, seed: int, own_lines_only: bool
) -> tuple[Detection, list[tuple[Strip, int]]]:
    """A part of a photo with made-up captions and signs, and the kind of each line found in it."""
    dice = random.Random(f"{file[-24:]} {seed}")
    picture = _varied(Image.open(file).convert("RGB"), dice)
    kinds = Image.new("L", picture.size)
    for kind, layer, at in () if own_lines_only else _additions(picture.size, dice):
        blurred = layer.getchannel("A").filter(ImageFilter.BoxBlur(min(*layer.size, 40) / 6))
        shape = blurred.point(lambda alpha: 255 * (alpha > 4))
        there = *at, at[0] + layer.width, at[1] + layer.height
        if not any(kinds.crop(there).histogram(shape)[1:]):
            before = picture.crop(there)
            picture.paste(layer, at, layer)
            change = ImageChops.difference(picture.crop(there), before).convert("L")
            shows = sum(change.histogram()[45:]) > 0.05 * shape.histogram()[255]
            kinds.paste(kind if shows else _TOO_FAINT, at, shape)
    found, lines = detect(drawing.passed_on(picture, dice)), []
    kinds = kinds.resize(found.picture.size, Image.Resampling.NEAREST)
    for strip in found.lines:
        ImageDraw.Draw(inside := Image.new("1", kinds.size)).polygon(
            strip.corners.ravel().tolist(), 1
        )
        counts = kinds.histogram(inside)[:5]
        kind = int(np.argmax(counts))
        is_scrap = kind == _TOO_FAINT or (kind == CAPTION and strip.length < 1.3 * strip.height)
        if counts[kind] > (0.95 if kind == PHOTOGRAPHED else 0.7) * sum(counts) and not is_scrap:
            lines.append((strip, kind))
    return found, lines


def _varied(picture: Image.Image, dice: random.Random) -> Image.Image:
    """Zooming in makes small signs large, and moves them to where captions tend to be."""
    share = dice.uniform(max(0.35, min(210 / min(picture.size), 0.85)), 1)
    width, height = (round(side * min(1, share * dice.uniform(1, 1.3))) for side in picture.size)
    left, top = dice.randint(0, picture.width - width), dice.randint(0, picture.height - height)
    factor = min(dice.choice([1, 1, 1, dice.uniform(1, 2.2)]), 640 / max(width, height))
    size, box = (
        (round(width * factor), round(height * factor)),
        (left, top, left + width, top + height),
    )
    picture = picture.resize(size, Image.Resampling.LANCZOS, box)
    if dice.random() < 0.4:  # Phones push contrast and colour harder than older cameras did.
        values, gain = np.asarray(picture, np.float32), dice.uniform(0.9, 1.3)
        grey = values.mean(axis=2, keepdims=True)
        values = 128 + gain * (grey - 128) + dice.choice([0, 1, 1, 1.2, 1.4, 1.4]) * (values - grey)
        picture = Image.fromarray(values.clip(0, 255).astype(np.uint8))
    return picture


def _additions(
    size: tuple[int, int], dice: random.Random
) -> Iterator[tuple[int, Image.Image, tuple[int, int]]]:
    if dice.random() < 0.45:
        language = drawing.any_language(dice, 0.35)
        font = font_for(language, min(size) * math.exp(dice.uniform(-3.4, -2.2)), dice)
        layer = drawing.sign(phrase(language, dice, 2), font, dice, dice.random() < 0.6)
        left, top = dice.random() * (size[0] - layer.width), dice.uniform(0, 0.5) * size[1]
        yield DRAWN_SIGN, layer, (round(left), round(top))
    if dice.random() < 0.6:
        flat, (left, top) = drawing.caption(size, dice)
        if flat.width < 0.9 * size[0]:
            layer = drawing.photographed(flat, dice)
            yield POSTER, layer, (left - min(flat.size), top - min(flat.size))
    for _ in range(dice.choice([2, 3, 4, 5, 6])):
        yield CAPTION, *drawing.caption(size, dice)
