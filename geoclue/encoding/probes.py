"""Seeded inputs for measuring and checking a tower when no real ones are at hand."""

import numpy as np
from PIL import Image, ImageDraw

from geoclue.arrays import Pixels

_PLACES = (
    "Norway", "Osaka, Japan", "Río Gallegos, Santa Cruz, Argentina", "the Golden Gate Bridge",
    "Kisumu, Kenya", "Newcastle upon Tyne, England, United Kingdom", "Uttar Pradesh, India",
    "Székesfehérvár, Hungary",
)  # fmt: skip
_SCENES = (
    "dry hills with olive trees near the sea",
    "Wooden houses painted red with white corners stand among birch and pine woods by a lake.",
    "a plate of food",
    "Yellow centre lines and concrete poles with holes are common along the roads.",
)
PROBE_TEXTS = (*_PLACES, *(f"a photo taken in {place}" for place in _PLACES), *_SCENES)


def generated_views(size: int, count: int, seed: int) -> list[Pixels]:
    """Overlapping shapes under a sky, with grain at every scale: the statistics of a photo."""
    random = np.random.default_rng(seed)
    views = []
    for _ in range(count):
        canvas = Image.new("RGB", (size, size), tuple(random.integers(130, 255, 3).tolist()))
        draw = ImageDraw.Draw(canvas)
        horizon = random.uniform(0, 0.6) * size
        for extent in np.sort(size * random.uniform(0.1, 0.7, 150) ** 2)[::-1]:
            x, y = random.uniform(-0.1 * size, size), random.uniform(horizon, size)
            colour = np.clip(random.uniform(20, 220) + random.normal(0, 25, 3), 0, 255)
            shape = draw.ellipse if random.random() < 0.5 else draw.rectangle
            box = (x, y, x + extent, y + extent * random.uniform(0.2, 2))
            shape(box, fill=tuple(colour.astype(int).tolist()))
        pixels = np.asarray(canvas, np.float32)
        for cells in (4, 16, 64, size):
            grain = Image.fromarray(random.normal(0, 7, (cells, cells)).astype(np.float32))
            pixels = pixels + np.asarray(grain.resize((size, size)))[..., None]
        views.append(np.clip(pixels, 0, 255).astype(np.uint8))
    return views
