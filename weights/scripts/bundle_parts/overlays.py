"""Fits the detector of captions and watermarks.

It learns from train and val photos, each as it is and with made-up writing over an edge.
"""

import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

import geoclue
from geoclue.arrays import Floats, unit
from geoclue.encoding import overlays
from geoclue.encoding.devices import Embedder
from geoclue.photos.views import to_square
from geoclue.threads import map_in_order

FALSE_ALARMS = 0.015
WORDINGS = (
    "{town}", "{country}", "{town}, {country}", "{town}, {country} {year}", "Greetings from {town}",
    "BREAKING: {town} today", "© {year} {town} Photography", "www.{town}news.com", "@{town}_life",
    "LIVE {country}", "{year}/03/14 {town}", "Visit {country}",
)  # fmt: skip
_FINER = 3  # The writing is drawn larger and reduced, as it would be on a full-size photo.


def with_overlay(photo: Image.Image, fonts: list[Path], dice: random.Random) -> Image.Image:
    atlas = geoclue.load_atlas()
    [place] = dice.choices(range(len(atlas)), np.sqrt(atlas.population * atlas.photos).tolist())
    text = dice.choice(WORDINGS).format(
        town=atlas.names[place], country=atlas.country_of(place).name, year=dice.randint(2005, 2026)
    )
    text = text.upper() if dice.random() < 0.25 else text
    layer = Image.new("RGBA", (photo.width * _FINER, photo.height * _FINER))
    size = min(layer.height * dice.uniform(0.035, 0.11), 1.5 * layer.width / len(text))
    font = ImageFont.truetype(dice.choice(fonts), size)
    font = ImageFont.load_default(size) if dice.random() < 0.15 else font  # type: ignore[assignment]
    draw, inset = ImageDraw.Draw(layer), size * 0.6 + layer.height * dice.uniform(0.005, 0.06)
    y = inset if dice.random() < 0.3 else layer.height - inset
    across, anchor = dice.choice([(0.03, "lm"), (0.5, "mm"), (0.97, "rm")])
    ink, behind = dice.choice(
        [("white", "black")] * 5 + [("yellow", "black"), ("black", "white"), ("white", "darkred"),
        ("red", "white"), ("white", "navy")]
    )  # fmt: skip
    style, at = (
        dice.choice(["plain", "outline", "banner", "box", "faint"]),
        (across * layer.width, y),
    )
    if style == "banner":
        draw.rectangle((0, y - 0.8 * size, layer.width, y + 0.8 * size), behind)
    if style == "box":
        draw.rectangle(draw.textbbox(at, text, font, anchor, stroke_width=size / 4), behind)
    outline = size / 12 if style == "outline" else 0
    draw.text(at, text, ink, font, anchor, stroke_width=outline, stroke_fill=behind)
    opacity = dice.uniform(0.5, 0.8) if style == "faint" else dice.uniform(0.8, 1)
    layer = layer.resize(photo.size, Image.Resampling.LANCZOS)
    return Image.composite(
        layer.convert("RGB"), photo, layer.getchannel("A").point(lambda a: a * opacity)
    )


def fit(embedder: Embedder, files: list[str], fonts: list[Path]) -> None:
    encoder, runner = embedder.encoder, embedder.runner("image", len(files))

    def embed(change: Callable[[Image.Image, str], Image.Image]) -> Floats:
        def one(file: str) -> Floats:
            picture = change(Image.open(file).convert("RGB"), Path(file).name)
            found = runner.embed([to_square(picture, encoder.preprocessing)], alone=False)
            return found[:, : encoder.width]

        return unit(np.concatenate(list(map_in_order(one, files))))

    plain = embed(lambda photo, _: photo)
    written = embed(lambda photo, name: with_overlay(photo, fonts, random.Random(name)))
    vectors, labels = np.vstack([plain, written]), np.repeat([0, 1], len(files))
    probe = LogisticRegression(C=100, max_iter=1000)
    scores = cross_val_predict(
        probe, vectors, labels, groups=files * 2, cv=GroupKFold(), method="decision_function"
    )
    bar = np.quantile(scores[labels == 0], 1 - FALSE_ALARMS)
    print(f"Held out, it finds {np.mean(scores[labels == 1] > bar):.0%} of the overlays.")
    probe.fit(vectors, labels)
    arrays = {
        "weights": probe.coef_[0].astype(np.float32),
        "bar": round(bar - probe.intercept_[0], 3),
    }
    encoder.bundle.write(overlays.SHIPPED_FILE, arrays, encoder.key)
