"""Draws made-up captions over photos, and made-up signs into them."""

import colorsys
import io
import math
import random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from writing_parts.lettering import LANGUAGES, font_for, ink_of, phrase

Colour = tuple[int, ...]
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
_LOUD = [
    (255, 255, 0),
    (255, 0, 0),
    (255, 160, 0),
    (0, 255, 255),
    (0, 0, 255),
    (0, 255, 0),
    (255, 0, 255),
]
_BANNERS = (
    [BLACK] * 5 + [WHITE] * 3 + [(190, 0, 0), (140, 0, 0), (0, 0, 128), (30, 30, 30), (255, 220, 0)]
)
_SIGNS = [
    ((20, 70, 160), (240, 240, 240)), ((10, 100, 60), (240, 240, 240)),
    ((235, 235, 230), (25, 25, 25)), ((235, 195, 30), (25, 25, 25)),
    ((105, 60, 35), (240, 235, 225)), ((185, 30, 35), (245, 240, 235)),
]  # fmt: skip


def any_language(dice: random.Random, latin_share: float = 0.65) -> str:
    others = ["cyrillic", "cyrillic", "arabic", "cjk", *dice.sample(sorted(LANGUAGES), 3)]
    return dice.choice(
        LANGUAGES["latin" if dice.random() < latin_share else dice.choice(others)].split()
    )


def colour(dice: random.Random) -> Colour:
    return tuple(dice.randrange(256) for _ in range(3))


def vivid(dice: random.Random) -> Colour:
    shares = colorsys.hsv_to_rgb(dice.random(), dice.uniform(0.65, 1), dice.uniform(0.65, 1))
    return tuple(round(255 * share) for share in shares)


def contrasting(behind: Colour, dice: random.Random) -> Colour:
    while True:
        ink = dice.choice([WHITE] * 4 + [BLACK] * 3 + [dice.choice(_LOUD), colour(dice)])
        if abs(np.dot(np.subtract(ink, behind), (0.3, 0.59, 0.11))) > 70:
            return ink


def caption(size: tuple[int, int], dice: random.Random) -> tuple[Image.Image, tuple[int, int]]:
    """A layer to lay over a picture of this size, and where."""
    language, (width, height) = any_language(dice), size
    text = phrase(language, dice, dice.choice([1, 2, 2, 3, 6]))
    if language == "en" and dice.random() < 0.5:
        year, word = dice.randint(1995, 2026), text.split()[0]
        text = dice.choice(
            [f"© {year} {word}", f"@{word}", f"www.{word}.com", f"{year}/03/14 12:08"]
        )
    font = font_for(language, min(size) * math.exp(dice.uniform(-3.7, -1.6)), dice)
    font = ImageFont.load_default(font.size) if text.isascii() and dice.random() < 0.06 else font  # type: ignore[assignment]
    font = font.font_variant(size=max(font.size * min(1, 0.92 * width / font.getlength(text)), 4))
    style = dice.choice(
        ["plain", "plain", "outline", "outline", "shadow", "box", "box", "banner", "faint"]
    )
    margin = round(font.size * dice.uniform(0.2, 0.7)) + 1
    ink = ink_of(text, font, margin=margin)
    if style == "banner":
        wide = Image.new("L", (width, ink.height))
        wide.paste(ink, (round(dice.choice([0, 0.5]) * (width - ink.width)), 0))
        ink = wide
    behind = dice.choice([*_BANNERS, colour(dice), colour(dice), colour(dice)])
    if is_sticker := style == "box" and dice.random() < 0.45:
        behind = dice.choice([WHITE, vivid(dice), vivid(dice), vivid(dice)])
    paint, back = contrasting(behind, dice), Image.new("L", ink.size)
    if style in ("box", "banner"):
        radius = dice.choice([0, 0, 0.2, 0.5]) * ink.height * (style == "box")
        opacity = dice.choice([255, 255, dice.randint(110, 240)])
        ImageDraw.Draw(back).rounded_rectangle(
            (0, 0, ink.width - 1, ink.height - 1), radius, opacity
        )
    elif style == "outline":
        back = ink_of(text, font, max(font.size * dice.uniform(0.02, 0.12), 1), margin)
    elif style == "shadow":
        shift = round(font.size * dice.uniform(0, 0.08))
        back.paste(
            ink.filter(ImageFilter.GaussianBlur(font.size * dice.uniform(0, 0.12))), (shift, shift)
        )
    else:
        paint = dice.choice(
            [WHITE] * 6 + [BLACK, BLACK, *dice.sample(_LOUD, 2), colour(dice), colour(dice)]
        )
    if is_sticker and behind == WHITE and dice.random() < 0.6:
        paint = vivid(dice)
    front = Image.new("RGB", ink.size, paint)
    if dice.random() < 0.08:
        fade = Image.linear_gradient("L").rotate(dice.choice([0, 90])).resize(ink.size)
        front.paste(colour(dice), mask=fade)
    plate = Image.new("RGB", ink.size, behind)
    if style == "shadow" and dice.random() < 0.3:
        plate.paste(dice.choice(_LOUD), (0, 0, *ink.size))
    elif dice.random() < (0.4 if is_sticker and behind != WHITE else 0.15):
        plate.paste(
            vivid(dice),
            mask=Image.linear_gradient("L").rotate(dice.choice([0, 90])).resize(ink.size),
        )
    layer = Image.merge("RGBA", [*plate.split(), back])
    layer.alpha_composite(Image.merge("RGBA", [*front.split(), ink]))
    if dice.random() < 0.15:  # Several lines.
        lines, step = (
            layer,
            layer.height - (0 if style in ("box", "banner") else round(1.5 * margin)),
        )
        layer = Image.new("RGBA", (lines.width, lines.height + step * (more := dice.randint(1, 2))))
        for number in range(more + 1):
            layer.alpha_composite(lines, (0, number * step))
    if style == "faint":
        opacity_left = dice.uniform(0.35, 0.8)
        layer.putalpha(layer.getchannel("A").point(lambda alpha: alpha * opacity_left))
    if style != "banner" and dice.random() < (
        0.6 if is_sticker else 0.3 if style == "faint" else 0.12
    ):
        turn = dice.choice(
            [dice.uniform(-15, 15), dice.uniform(-15, 15), dice.uniform(-40, 40), 90]
        )
        layer = layer.rotate(turn, Image.Resampling.BICUBIC, expand=True)
    across = dice.choice([0.5, 0.5, dice.uniform(0, 0.08), dice.uniform(0.92, 1), dice.random()])
    down = dice.choice(
        [dice.uniform(0, 0.1), dice.uniform(0.85, 1), dice.random(), dice.uniform(0.3, 0.7)]
    )
    return layer, (round(across * (width - layer.width)), round(down * (height - layer.height)))


def sign(
    text: str, font: ImageFont.FreeTypeFont, dice: random.Random, pole: bool = True
) -> Image.Image:
    """A board as a camera sees it: askew, unevenly lit, and neither sharp nor clean."""
    board, paint = dice.choice([*_SIGNS, (own := colour(dice), contrasting(own, dice))])
    ink = ink_of(text, font, margin=round(font.size * dice.uniform(0.3, 0.9)))
    if dice.random() < 0.6:
        inset = font.size * 0.1
        edges = inset, inset, ink.width - inset - 1, ink.height - inset - 1
        ImageDraw.Draw(ink).rounded_rectangle(edges, 2 * inset, None, 255, round(inset * 0.7) or 1)
    face = Image.new("RGB", ink.size, board)
    face.paste(paint, mask=ink)
    (width, height), room = ink.size, ink.height
    layer = Image.new("RGBA", (width + 2 * room, height * (5 if pole else 3)))
    for at in dice.choice([[0.5], [0.2, 0.8]]) * pole:
        x, grey = room + at * width, dice.randint(60, 160)
        ImageDraw.Draw(layer).rectangle(
            (x, room + height / 2, x + font.size / 5, layer.height), (grey,) * 3
        )
    layer.paste(_lit(face, dice, 0.95), (room, room))
    return _askew(layer, width, room, dice)


def photographed(layer: Image.Image, dice: random.Random) -> Image.Image:
    """A caption's design as a shop front or a poster, so that a style alone proves nothing."""
    room = min(layer.size)
    lit = Image.merge("RGBA", [*_lit(layer, dice, 1.1).split(), layer.getchannel("A")])
    return _askew(ImageOps.expand(lit, room), layer.width, room, dice)


def _lit(face: Image.Image, dice: random.Random, brightest: float) -> Image.Image:
    seeded = np.random.default_rng(dice.getrandbits(32))
    light = Image.fromarray(seeded.normal(0, dice.uniform(0.02, 0.08), (2, 4)).astype(np.float32))
    lit = np.asarray(light.resize(face.size, Image.Resampling.BICUBIC))[..., None]
    lit = lit + dice.uniform(0.55, brightest)
    values = np.asarray(face)[..., :3] * lit * seeded.uniform(0.94, 1.06, 3) + dice.uniform(4, 30)
    values += seeded.normal(0, dice.uniform(1, 5), lit.shape)
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def _askew(layer: Image.Image, width: int, room: int, dice: random.Random) -> Image.Image:
    narrowing, slope = dice.gauss(0, 0.12) * room, dice.gauss(0, 0.06) * width
    slope = max(-0.8 * room, min(slope, 0.8 * room))
    corners = (
        0,
        0,
        0,
        layer.height,
        layer.width,
        layer.height + narrowing + slope,
        layer.width,
        slope - narrowing,
    )
    size = round(layer.width * dice.uniform(0.75, 1)), layer.height
    layer = layer.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
    return (
        layer.convert("RGBa")
        .filter(ImageFilter.GaussianBlur(dice.uniform(0.2, 0.8)))
        .convert("RGBA")
    )


def passed_on(picture: Image.Image, dice: random.Random) -> Image.Image:
    """As after being sent about: perhaps smaller, and compressed again."""
    if dice.random() < 0.4 and min(picture.size) > 260:
        factor = dice.uniform(230 / min(picture.size), 1)
        resample = dice.choice([Image.Resampling.BILINEAR, Image.Resampling.LANCZOS])
        picture = picture.resize(
            (round(picture.width * factor), round(picture.height * factor)), resample
        )
    if dice.random() < 0.15:
        return picture
    form = dice.choice(["JPEG", "JPEG", "WEBP"])
    picture.save(saved := io.BytesIO(), form, quality=dice.randint(40, 95), method=0)
    return Image.open(saved).convert("RGB")
