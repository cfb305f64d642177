"""geoclue beside a stock transformers script, in one run: `speed.py PHOTO_FOLDER [PART...]`.

The parts are single, priors, folder and api; by default all. It needs 500 photos.
"""

import importlib.util
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from timing import GEOCLUE, STOCK, medians, run

MODEL = "google/siglip2-base-patch16-224"
PRIORS = [
    "Sweden", "near:Malmö,100km", "terrain:coast", "see:cyrillic", "sign:Apotek Uppsala +46 8 123",
]  # fmt: skip

photos = sorted(Path(sys.argv[1]).iterdir())[:500]
parts = sys.argv[2:] or ["single", "priors", "folder", "api"]
scratch = Path(tempfile.mkdtemp())
large, labels = scratch / "12mp.jpg", scratch / "labels.npy"
if (child := os.fork()) == 0:  # Apart, because a child's peak memory starts at its parent's.
    random = np.random.default_rng(0)
    sample = Path(importlib.util.find_spec("sklearn").origin).parent / "datasets/images/china.jpg"
    # Grain makes the file as large, and as slow to decode, as a camera's.
    pixels = np.asarray(Image.open(sample).resize((4000, 3000))) + random.normal(
        0, 5, (3000, 4000, 1)
    )
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(large, quality=92)
    np.save(
        labels, random.normal(size=(34_000, 768)).astype(np.float16)
    )  # Values do not affect time.
    os._exit(0)
os.waitpid(child, 0)
predict = [GEOCLUE, "predict", "--no-cache", "--device", "cpu"]
run(*predict, large, "--prior", "describe:compile both towers")


def stock(dtype, *files):
    return [*STOCK, MODEL, labels, dtype, "cpu", *files]


def fastest_dtype(files):
    seconds = {dtype: run(*stock(dtype, *files))[0] for dtype in ("float32", "bfloat16")}
    print(f"stock on {len(files)} photos:", {name: round(s, 1) for name, s in seconds.items()})
    return min(seconds, key=seconds.get)


if "single" in parts:
    commands = {
        "stock fp32": stock("float32", large),
        "stock bf16": stock("bfloat16", large),
        "geoclue": [*predict, large],
        "without clues": [*predict, large, "--clues", "none"],
        "verify": [GEOCLUE, "verify", "--no-cache", large, "--claim", "Kharkiv"],
        "--help": [GEOCLUE, "--help"],
    }
    found = medians(commands, rounds=7)
    best = min(found["stock fp32"][0], found["stock bf16"][0])
    print(f"one 12-megapixel JPEG of {large.stat().st_size / 1e6:.1f} MB, whole process:")
    for name, (seconds, megabytes) in found.items():
        print(f"  {name}: {seconds:.2f} s, {megabytes:.0f} MB, {best / seconds:.1f}x")

if "priors" in parts:
    found = medians(
        {"": [*predict, large]} | {p: [*predict, large, "--prior", p] for p in PRIORS}, 7
    )
    # A new text each time, so that none is found in the cache.
    texts = (
        f"describe:dry hills with {time.time_ns() + n} olive trees near the sea" for n in range(3)
    )
    found["describe:"] = sorted(run(*predict, large, "--prior", text) for text in texts)[1]
    for prior in list(found)[1:]:
        print(f"{prior}: {found[prior][0] - found[''][0]:+.2f} s")

if "folder" in parts:
    theirs = run(*stock(fastest_dtype(photos[:16]), *photos))[0]
    ours, megabytes = run(*predict, "--format", "jsonl", *photos)
    rates = (
        f"{len(photos) / ours:.1f} a second in {megabytes:.0f} MB, stock {len(photos) / theirs:.1f}"
    )
    print(f"{len(photos)} photos, whole process: {rates}, {theirs / ours:.2f}x")

if "api" in parts:
    import geoclue

    def seconds_for(locator, files, **options):
        start = time.perf_counter()
        list(locator.predict_many(files, **options))
        return time.perf_counter() - start

    uncached, cached = geoclue.Locator(device="cpu", cache=False), geoclue.Locator(device="cpu")
    times = [seconds_for(uncached, [large]) for _ in range(6)]
    print(f"API, 12 megapixels: first call {times[0]:.2f} s, later {np.median(times[1:]):.2f} s")
    seconds_for(cached, photos)
    rate = len(photos) / seconds_for(cached, photos, priors=["Europe"])
    print(f"API, cached photos under a new prior: {rate:.0f} a second")
