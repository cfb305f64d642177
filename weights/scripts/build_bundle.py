"""Build the files that ship with an encoder. Stopped runs go on from the cache."""

import argparse
import csv
import random
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from bundle_parts import places, streets

import geoclue
from geoclue import registry, storage
from geoclue.calibration import stored
from geoclue.calibration.fitting import Examples
from geoclue.clues import books
from geoclue.encoding import compiler
from geoclue.encoding.devices import Embedder
from geoclue.encoding.towers import load_tower
from geoclue.reading import readable_views

STEPS = ("scales", "places", "guide", "calibration", "signs")
SAMPLED = ("im2gps3k", "heritage", "street-world", "street-towns")
KEEP_THEIR_HEAD = ("siglip2",)  # Users' calibrations were fitted on it.


def sample(data: Path, counts: tuple[int, ...]) -> list[str]:
    files = []
    for name, count in zip(SAMPLED, counts, strict=True):
        photos = geoclue.read_dataset(data / name).without_test().photos
        files += [photo.file for photo in random.Random(0).sample(photos, count)]
    return files


def measure_scales(encoder: geoclue.Encoder, files: list[str]) -> None:
    views = list(readable_views(files, encoder.preprocessing))
    exported = compiler.export(encoder, load_tower(encoder, "image"), views)
    with TemporaryDirectory() as scratch:
        scales = compiler.measure_scales(exported, views, Path(scratch))
    encoder.bundle.write(compiler.SCALES_FILE, {k: v.astype(np.float16) for k, v in scales.items()})
    # What was compiled or embedded under other scales no longer holds.
    cache, key = storage.folder("cache"), encoder.key_of("image")
    for folder in cache.glob(f"compiled/{key}-image-*/"):
        shutil.rmtree(folder)
    for file in cache.glob(f"embeddings/photos-{key}-*"):
        file.unlink()


def with_legible_signs(dataset: geoclue.Dataset, folder: Path) -> geoclue.Dataset:
    """The folder has larger copies of those of its photos that show writing."""
    rows = csv.DictReader((folder / "labels.csv").read_text("utf-8").splitlines())
    larger = {Path(row["thumbnail"]).name: str(folder / row["image"]) for row in rows}
    photos = [replace(p, file=larger.get(Path(p.file).name, p.file)) for p in dataset.photos]
    return replace(dataset, photos=photos)


def refit(locator: geoclue.Locator, data: Path) -> tuple[geoclue.Calibration, streets.HeldOut]:
    """Stores nothing. `locator` must leave out the street head."""
    flickr, heritage, world, towns, europe = (
        geoclue.read_dataset(data / name).without_test() for name in (*SAMPLED, "street-europe")
    )
    flickr = with_legible_signs(flickr, data / "signs")
    # All of street-europe would outweigh the rest of the world, so only its val rows are taken.
    examples = Examples.read(locator, [flickr, heritage, world, towns, europe.only("val")])
    weighted = locator.with_calibration(examples.fit_weights(examples.unfitted(locator)))
    head = streets.fit(weighted, [(world, 0.4), (towns, 1.0), (europe, 0.7)])
    sources = {**weighted.observer.sources, "streets": head}
    return examples.fit_doubt(replace(weighted.observer, sources=sources)), head


def refit_signs(locator: geoclue.Locator, data: Path) -> geoclue.Calibration:
    """Only the weights of signs, and the thresholds if the street head never saw these photos."""
    flickr, heritage, towns = (
        geoclue.read_dataset(data / name).without_test()
        for name in ("im2gps3k", "heritage", "street-towns")
    )
    examples = Examples.read(locator, [with_legible_signs(flickr, data / "signs"), heritage, towns])
    kept, anew = locator.calibration, examples.fit_weights(examples.unfitted(locator))
    weights = {
        scene: own | {name: w for name, w in anew.weights[scene].items() if name.startswith("text")}
        for scene, own in kept.weights.items()
    }
    kept = replace(kept, weights=weights, sources=kept.sources | {"text": anew.sources["text"]})
    if locator.resources.embedder.encoder.name not in KEEP_THEIR_HEAD:
        return kept
    return examples.fit_thresholds(locator.with_calibration(kept).observer)


def main(name: str, data: Path, sources: Path, steps: list[str]) -> None:
    embedder = Embedder(encoder := registry.load_encoder(name), "auto")
    assert encoder.shipped is not None, f"{name} names no folder to ship"
    if "scales" in steps:
        measure_scales(encoder, sample(data, (24, 12, 10, 10)))
    if "places" in steps:
        places.write(embedder, sources)
    if "guide" in steps:
        books.write_shipped("guide", embedder)
    if "signs" in steps:
        if name in KEEP_THEIR_HEAD or "calibration" not in steps:
            fitted = refit_signs(locator := geoclue.Locator(name), data)
        else:
            fitted, head = refit(locator := geoclue.Locator(name, without=["streets"]), data)
            streets.save(head, locator)
        replace(fitted, name=stored.BUILT_IN).save(encoder.shipped / stored.SHIPPED_FILE)
        locator.resources.embedder.encoder.bundle.enter(stored.SHIPPED_FILE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder")
    parser.add_argument("data", type=Path, help="the folder of labelled photos")
    parser.add_argument("sources", type=Path, help="the folder that fetch_sources.sh filled")
    parser.add_argument("--from", dest="start", choices=STEPS, default=STEPS[0])
    given = parser.parse_args()
    main(given.encoder, given.data, given.sources, list(STEPS[STEPS.index(given.start) :]))
