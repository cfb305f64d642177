"""Makes the files that speed.py times: `inputs.py FOLDER COUNT`."""

import importlib.util
import itertools
import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import geoclue

folder, random = Path(sys.argv[1]), np.random.default_rng(0)
sample = Path(importlib.util.find_spec("sklearn").origin).parent / "datasets/images/china.jpg"
for name, (width, height) in (("12mp-0", (4000, 3000)), ("48mp", (8000, 6000))):
    # Grain makes the file as large, and as slow to decode, as a camera's.
    grain = random.integers(-8, 9, (height, width, 1), np.int16)
    pixels = np.asarray(Image.open(sample).resize((width, height))) + grain
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{name}.jpg", quality=92)
for number in range(1, int(sys.argv[2])):
    os.link(folder / "12mp-0.jpg", folder / f"12mp-{number}.jpg")
np.save(folder / "labels.npy", random.normal(size=(34_000, 1024)).astype(np.float16))

colours = "red green blue white black yellow grey brown orange pink".split()
things = "poles signs roofs fences bollards walls bridges kerbs gates benches".split()
sentences = itertools.product(
    colours, things, ("Tall", "Narrow", "Round"), geoclue.load_atlas().countries[:167]
)
rows = [
    f"{shape} {colour} {thing} line the roads of {c.name.replace(',', '')}.,{c.code}"
    for colour, thing, shape, c in sentences
]
(folder / "clues.csv").write_text("\n".join(["text,country", *rows[:50_000]]), "utf-8")
