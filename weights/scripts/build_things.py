"""Fit every encoder's detectors on sources/things.csv, and count the things in street photos."""

import argparse
import csv
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from build_bundle import with_legible_signs
from things_parts.fitting import Fitted, Pool, fit

import geoclue
from geoclue import registry
from geoclue.arrays import Floats, unit
from geoclue.datasets.dataset import Labelled
from geoclue.encoding.devices import Embedder
from geoclue.encoding.store import VectorStore
from geoclue.encoding.texts import embed_groups
from geoclue.reading import readable_views
from geoclue.things import detectors, rates
from geoclue.threads import map_in_order

LABELS = Path(__file__).parents[1] / "sources" / "things.csv"
ENCODERS = ("siglip2-large", "siglip2")  # The first also teaches the second.
WORDINGS = ("a photo of {}.", "a street view with {}.")
BARS = (
    0.0,
    0.4,
    0.8,
    1.2,
    1.6,
    2.0,
    2.5,
)  # In log-odds. Each thing gets the lowest that is right enough.
RIGHT_ENOUGH, LEAST_RIGHT, LEAST_CHECKED = 0.83, 0.75, 4
TAUGHT = 80  # Of the photos that are likest a name, so many take the first encoder's word.

type Labels = dict[str, dict[str, dict[str, bool]]]
"""By thing, then "present" or "boxed", then photo."""


def photos_of(data: Path) -> tuple[list[Labelled], list[Labelled]]:
    """Those of streets, with a limit for each country, and the others."""

    def limited(photos: Sequence[Labelled], most: int) -> Iterator[Labelled]:
        random.Random(0).shuffle(photos := list(photos))
        counts = Counter[str]()
        for photo in photos:
            counts[photo.country] += 1
            yield from [photo] * (counts[photo.country] <= most)

    towns, world, europe, flickr, heritage = (
        geoclue.read_dataset(data / name).without_test()
        for name in ("street-towns", "street-world", "street-europe", "im2gps3k", "heritage")
    )
    streets = [*towns.photos, *limited(world.photos, 16), *limited(europe.only("train").photos, 50)]
    return streets, [*with_legible_signs(flickr, data / "signs").photos, *heritage.photos]


def name_of(file: str) -> str:
    return f"{Path(file).parents[1].name}/{Path(file).stem}"


def read_labels() -> Labels:
    labels: Labels = defaultdict(lambda: defaultdict(dict))
    for row in csv.DictReader(LABELS.read_text("utf-8").splitlines()):
        for answer in ("yes", "no"):
            labels[row["thing"]][row["question"]] |= dict.fromkeys(
                row[answer].split(), answer == "yes"
            )
    return labels


def embedded(embedder: Embedder, files: Sequence[str]) -> Floats:
    """By photo: the unit embedding of the whole, and then those of its regions."""
    encoder, runner = embedder.encoder, embedder.runner("image", len(files))
    regions = encoder.regions
    assert regions is not None
    with closing(VectorStore(f"regions-{encoder.key}-{runner.precision}")) as store:

        def one(file: str) -> Floats:
            if (found := store.get(file)) is None:
                [row] = runner.embed(list(readable_views([file], encoder.preprocessing)), False)
                rows = row.reshape(-1, regions.width)
                store.put({file: (found := unit(np.r_[rows[:1], rows[-len(regions.boxes) :]]))})
            return found

        return np.stack(list(map_in_order(one, files)))


def fit_all(
    embedder: Embedder, pool: Pool, labels: list[dict[int, float]], taught: Floats | None
) -> list[Fitted]:
    things = list(geoclue.vocabulary().values())
    texts = embed_groups(embedder, [[w.format(t.name) for w in WORDINGS] for t in things], "things")
    texts = texts - texts.mean(axis=0)
    kin = np.array([[one.family == other.family for other in things] for one in things])
    names = texts - 0.5 * kin @ texts / kin.sum(axis=1, keepdims=True)
    likeness, found = np.stack(pool.scores(names, names)), []
    for number, own in enumerate(labels):
        if taught is not None:
            likest = np.argsort(-likeness[:, :, number].sum(axis=0))[:TAUGHT].tolist()
            own = own | {n: float(taught[n, number]) for n in likest if n not in own}
        siblings = texts[kin[number] & (np.arange(len(things)) != number)]
        directions = np.r_[names[[number]], siblings]
        found.append(fit(pool, directions, likeness[:, :, number], own, number))
    return found


def bar_for(left_out: Floats, truth: Floats) -> tuple[float, float]:
    """With how often the thing is there above it; 0 if that is too seldom to tell."""
    found = np.inf, 0.0
    for bar in BARS:
        above = truth[left_out >= bar]
        if len(above) >= LEAST_CHECKED and found[1] < min(float(above.mean()), RIGHT_ENOUGH):
            found = bar, float(above.mean())
    return found


def main(data: Path) -> None:
    streets, others = photos_of(data)
    files, stored, names = (
        [p.file for p in streets + others],
        read_labels(),
        list(geoclue.vocabulary()),
    )
    rows = {name_of(file): row for row, file in enumerate(files)}
    labels = [
        {rows[p]: float(is_there) for p, is_there in stored[n]["present"].items()} for n in names
    ]
    boxed = [list(stored[name]["boxed"].values()) for name in names]
    has_box = np.array([len(own) >= 3 and np.mean(own) >= 0.8 for own in boxed])
    taught: Floats | None = None
    for embedder in (Embedder(registry.load_encoder(name), "auto") for name in ENCODERS):
        vectors = embedded(embedder, files)
        means = np.stack([vectors[:, 0].mean(axis=0), vectors[:, 1:].mean(axis=(0, 1))])
        pool = Pool(vectors[:, 0] - means[0], vectors[:, 1:] - means[1])
        fitted = fit_all(embedder, pool, labels, taught)
        weights = np.array([[one.whole for one in fitted], [one.part for one in fitted]])
        bias = np.array([one.bias for one in fitted])
        bars, right = np.array([bar_for(one.left_out, one.truth) for one in fitted]).T
        kept = right >= LEAST_RIGHT
        steps = np.abs(weights[:, kept]).max(axis=2, keepdims=True) / 127
        arrays = {
            "names": np.array(names)[kept],
            "codes": np.round(weights[:, kept] / steps).astype(np.int8),
            "steps": steps.astype(np.float32),
            "bias": (bias - np.einsum("ktw,kw->t", weights, means))[kept].astype(np.float32),
            "bars": bars[kept],
            "has_box": has_box[kept],
            "right": right[kept].round(2),
        }
        embedder.encoder.bundle.write(detectors.SHIPPED_FILE, arrays, embedder.encoder.key)
        print(
            f"{embedder.encoder.name}: {kept.sum()} of {len(names)} detectors are kept, which are"
        )
        print(f"right {right[kept].mean():.0%} of the time; {has_box[kept].sum()} give boxes")
        if taught is None:
            odds = np.add(*pool.scores(*weights)) + bias
            taught = 1 / (1 + np.exp(-odds))
            seen = (odds >= bars)[: len(streets), kept]
            write_counts(streets, dict(zip(arrays["names"].tolist(), seen.T, strict=True)))


def write_counts(streets: Sequence[Labelled], seen: dict[str, Floats]) -> None:
    countries = np.array([photo.country for photo in streets])

    def counted(codes: np.typing.NDArray[np.str_]) -> dict[str, int]:
        return dict(sorted(Counter(codes.tolist()).items()))

    each = {name: counted(countries[own > 0]) for name, own in seen.items()}
    counts = {"photos": counted(countries), "seen": each}
    rates.COUNTS.write_text(json.dumps(counts, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of labelled photos")
    main(parser.parse_args().data)
