"""Examples of lines in each script, as the detector would cut them from a photo."""

import io
import math
import random

import numpy as np
from PIL import Image, ImageFilter

from geoclue.writing import recognition
from geoclue.writing.shapes import Strip
from writing_parts import drawing
from writing_parts.lettering import LANGUAGES, font_for, ink_of, phrase


def example(script: str, seed: int, backdrop: str, held_out: bool = False) -> Image.Image:
    dice = random.Random(f"{script} {seed}")
    language = dice.choice(LANGUAGES[script].split())
    text = phrase(language, dice, dice.choice([1, 1, 2]))
    if script == "latin" and dice.random() < 0.25:  # Numbers and plates are in no telling script.
        text = (
            "".join(dice.choices("0123456789" * 3 + "ABCEHKMOPTX -.:/", k=dice.randint(2, 9))) + "1"
        )
    elif dice.random() < 0.15:
        text = f"{text} {dice.randint(1, 200)}"
    font = font_for(language, 32, dice, held_out)
    bolder, margin = dice.choice([0, 0, 0, 0.5, 1]), 20
    ink, board = ink_of(text, font, bolder, margin), drawing.colour(dice)
    face = Image.open(backdrop).convert("RGB").resize(ink.size)
    face = Image.blend(face, Image.new("RGB", ink.size, board), dice.choice([1, 0.95, 0.85, 0.7]))
    if dice.random() < 0.15:
        face.paste(drawing.colour(dice), mask=ink_of(text, font, bolder + 2, margin))
    face.paste(drawing.contrasting(board, dice), mask=ink)
    slant, rise = dice.gauss(0, 0.08), dice.gauss(0, 1.5) / ink.width
    matrix = 1, slant, -slant * ink.height / 2, rise, 1, -rise * ink.width / 2
    face = face.transform(
        ink.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR, fillcolor=board
    )
    scale = math.exp(dice.uniform(-1.1, 0.2))
    size = round(ink.width * scale * dice.uniform(0.65, 1.25)), round(ink.height * scale)
    face = face.resize(size, Image.Resampling.BICUBIC).filter(
        ImageFilter.GaussianBlur(dice.uniform(0, 0.7))
    )
    noise = np.random.default_rng(seed).normal(0, dice.uniform(0, 7), (*size[::-1], 1))
    values = np.asarray(face) * dice.uniform(0.55, 1) + dice.uniform(0, 40) + noise
    Image.fromarray(values.clip(0, 255).astype(np.uint8)).save(
        saved := io.BytesIO(), "JPEG", quality=dice.randint(35, 95)
    )
    height = (ink.height - 2 * margin) * scale
    length = size[0] * (1 - 2 * margin / ink.width) + height * dice.uniform(0, 0.7)
    strip = Strip(
        size[0] / 2,
        size[1] / 2 + dice.gauss(0, 0.05) * height,
        length,
        height * dice.uniform(1, 1.7),
    )
    return recognition.level(Image.open(saved), strip)
