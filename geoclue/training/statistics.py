"""The G³ paper's data figures, for any data set."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geoclue import progress
from geoclue.atlas.places import load_atlas
from geoclue.clues.importing import NO_CLUES, open_clues
from geoclue.datasets.dataset import Dataset
from geoclue.encoding.loading import quietly
from geoclue.encoding.pipelines import load_pipeline
from geoclue.errors import Failure, PhotoError
from geoclue.photos.opening import open_photo

SEGMENTED_PHOTOS = 200
_LEAST_PIXEL_SHARE = 0.001


@dataclass(frozen=True)
class Statistics:
    dataset: str
    photos: int
    groups: int
    by_split: dict[str, int]
    by_country: dict[str, int]
    clues_by_country: dict[str, int]
    """For the data set's countries."""
    clues_by_cue: dict[str, int]
    clues_a_photo: float
    """How many clues are about a photo's country, on average: its pseudo-labels."""
    contents: dict[str, int]
    """The percentage of a sample of the photos in which each thing was segmented."""
    positions: list[tuple[float, float]]
    unusable: list[Failure]


def describe_dataset(
    dataset: Dataset, clues: Sequence[str] = ("guide",), segmenter: str | None = None
) -> Statistics:
    atlas, photos = load_atlas(), dataset.photos
    read = [clue for source in clues if source != NO_CLUES for clue in open_clues(source).clues]
    about = Counter(code for clue in read for code in clue.countries)
    countries = Counter(photo.country for photo in photos)
    busiest = {
        code: np.argmax((atlas.photos + 1) * atlas.in_countries([code])) for code in countries
    }
    spots = {code: (float(atlas.lat[n]), float(atlas.lon[n])) for code, n in busiest.items()}
    missing = [Failure(p.file, "no such file") for p in photos if not Path(p.file).exists()]

    def named(counts: Counter[str]) -> dict[str, int]:
        return {atlas.country_by_code(code).name: count for code, count in counts.most_common()}

    return Statistics(
        dataset=dataset.name,
        photos=len(photos),
        groups=len({photo.group for photo in photos}),
        by_split=dict(Counter(photo.split for photo in photos if photo.split).most_common()),
        by_country=named(countries),
        clues_by_country=named(Counter({code: about[code] for code in countries})) if read else {},
        clues_by_cue=dict(Counter(clue.cue for clue in read).most_common()),
        clues_a_photo=round(sum(about[photo.country] for photo in photos) / len(photos), 1),
        contents=_contents([photo.file for photo in photos], segmenter) if segmenter else {},
        positions=[photo.position or spots[photo.country] for photo in photos],
        unusable=dataset.unusable + missing,
    )


def _contents(files: list[str], model: str) -> dict[str, int]:
    """By a segmentation model in the transformers layout; the paper's is a MaskFormer."""
    segment = load_pipeline("image-segmentation", model)
    sample, found = random.Random(0).sample(files, min(len(files), SEGMENTED_PHOTOS)), []
    with progress.task("Segmenting photos", len(sample)) as advance:
        for file in sample:
            advance(1)
            try:
                with open_photo(file) as opened:
                    picture = opened.frames(512)[0]
            except PhotoError as error:
                progress.notice(f"Leaving out {file}: {error}.")
                continue
            with quietly():
                parts = segment(picture)
            found.append(
                {
                    p["label"]
                    for p in parts
                    if np.mean(np.array(p["mask"]) > 0) >= _LEAST_PIXEL_SHARE
                }
            )
    counts = Counter(label for labels in found for label in sorted(labels))
    return {label: round(100 * count / len(found)) for label, count in counts.most_common()}
