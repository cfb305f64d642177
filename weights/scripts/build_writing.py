"""Fit the two small heads for writing. They are the same for every encoder."""

import argparse
import random
from pathlib import Path

import numpy as np
from PIL import Image
from writing_parts import heads, overlays, scripts
from writing_parts.lettering import LANGUAGES

import geoclue
from geoclue.arrays import Floats
from geoclue.threads import map_in_order
from geoclue.writing import detection, looks, networks, recognition

MOST_LINES = 9  # Of one photo, so that a few full of writing do not decide.
DRAWN = {"latin": 2500, "cyrillic": 2000, "greek": 1000, "cjk": 900, "arabic": 800}
DRAWN |= dict.fromkeys(("thai", "hangul", "hebrew", "devanagari"), 700)
DRAWN_OF_OTHERS = 350
# Nearly every line that is photographed in these countries is in the Latin script, or in none.
LATIN = "US GB FR DE IT ES NL BE PT IE AU CA SE NO DK FI PL CZ AT CH BR MX AR CL NZ ZA HU".split()


def fit_overlays(signs: list[str], others: list[str]) -> None:
    def lines_of(job: tuple[str, int, bool]) -> tuple[list[Floats], list[bool]]:
        found, lines = overlays.example(*job)
        lines = random.Random(job[1]).sample(lines, min(len(lines), MOST_LINES))
        rows = list(looks.features(found, [strip for strip, _ in lines])) if lines else []
        return rows, [kind == overlays.CAPTION for _, kind in lines]

    jobs = [(file, seed, seed % 3 == 0) for file in signs for seed in range(12)]
    for file, lines in zip(others, map_in_order(_own_lines, others), strict=True):
        jobs += [(file, seed, seed == 1) for seed in range(3 if lines else 1)]
    rows, labels = zip(*map_in_order(lines_of, jobs), strict=True)
    features, is_overlay = np.array([row for own in rows for row in own]), np.concatenate(labels)
    print(f"{len(features):,} lines, of which {is_overlay.sum():,.0f} are overlays")
    networks.SHIPPED.write("overlays.npz", heads.for_overlays(features, is_overlay))


def fit_scripts(backdrops: list[str], latin: list[str]) -> None:
    def steps(line: Image.Image) -> Floats:
        return recognition.run(line)[1][::2].astype(np.float16)

    def drawn(job: tuple[str, int]) -> Floats:
        return steps(scripts.example(*job, backdrops[job[1] % len(backdrops)]))

    def photographed(file: str) -> list[Floats]:
        return [steps(line) for line in _own_lines(file)[:MOST_LINES]]

    names = list(LANGUAGES)
    jobs = [(name, seed) for name in names for seed in range(DRAWN.get(name, DRAWN_OF_OTHERS))]
    real = [line for own in map_in_order(photographed, latin) for line in own]
    labels = [names.index(name) for name, _ in jobs] + [names.index("latin")] * len(real)
    print(f"{len(jobs):,} drawn lines and {len(real):,} photographed ones")
    head = heads.for_scripts([*map_in_order(drawn, jobs), *real], np.array(labels))
    networks.SHIPPED.write("scripts.npz", head | {"names": np.array(names)})


def _own_lines(file: str) -> list[Image.Image]:
    picture = Image.open(file).convert("RGB")
    found = detection.detect(picture)
    long = [line for line in found.lines if line.length > 1.2 * line.height]
    return [recognition.level(picture, line.moved(found.scale)) for line in long]


def main(data: Path) -> None:
    signs, flickr, heritage, towns = (
        geoclue.read_dataset(data / name).without_test().photos
        for name in ("signs", "im2gps3k", "heritage", "street-towns")
    )
    others = [*flickr, *heritage, *towns]
    fit_overlays([photo.file for photo in signs], [photo.file for photo in others])
    latin = [photo.file for photo in (*signs, *flickr, *towns) if photo.country in LATIN]
    fit_scripts([photo.file for photo in heritage], latin)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of labelled photos")
    main(parser.parse_args().data)
