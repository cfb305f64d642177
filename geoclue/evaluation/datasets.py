"""Labelled photos: a CSV file of image names with coordinates, countries or both."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from geoclue import tables
from geoclue.atlas.borders import countries_at
from geoclue.atlas.names import find_country
from geoclue.errors import DataError, UsageError

_LABELS = "labels.csv"
_COLUMNS = {
    "image": ("image", "file", "filename", "file_name", "path", "photo", "img_id"),
    "latitude": tables.LATITUDE,
    "longitude": tables.LONGITUDE,
    "country": ("country", "country_code", "iso2"),
    "split": ("split",),
    # The widest grouping comes first: intervals are only honest over independent units.
    "group": ("area", "group", "author", "photographer"),
}
_SPLIT_SPELLINGS = {"valid": "val", "validation": "val", "training": "train", "testing": "test"}


@dataclass(frozen=True)
class Labelled:
    file: str
    country: str
    position: tuple[float, float] | None
    split: str
    group: str


@dataclass(frozen=True)
class Dataset:
    name: str
    photos: Sequence[Labelled]

    def only(self, split: str) -> "Dataset":
        chosen = [photo for photo in self.photos if photo.split == _split(split)]
        if not chosen:
            known = sorted({photo.split for photo in self.photos} - {""})
            has = f"it has {', '.join(known)}" if known else "it has no split column"
            raise UsageError(f"{self.name} has no split named {split!r}; {has}.")
        return Dataset(f"{self.name} {_split(split)}", chosen)

    def without_test(self) -> "Dataset":
        chosen = [photo for photo in self.photos if photo.split != "test"]
        if not chosen:
            raise UsageError(f"{self.name} has only test photos, which are kept for reporting.")
        return replace(self, photos=chosen)


def read_dataset(path: str | os.PathLike[str], split: str | None = None) -> Dataset:
    """From a labels file, or a folder that holds labels.csv."""
    path = Path(path)
    labels = path / _LABELS if path.is_dir() else path
    if not labels.exists():
        raise DataError(
            f"There is no {labels}. A data set is a folder with a {_LABELS} whose columns are "
            "image, and lat and lon or country."
        )
    rows = tables.read_table(labels, _COLUMNS, needed="image")
    if not rows:
        raise DataError(f"{labels} lists no photos.")
    positions = [row.position() for row in rows]
    countries = _countries(rows, positions)
    photos = []
    for row, country, position in zip(rows, countries, positions, strict=True):
        file = _locate(row, labels.parent)
        group = row.cells["group"] or file
        photos.append(Labelled(file, country, position, _split(row.cells["split"]), group))
    dataset = Dataset(
        labels.resolve().parent.name if labels.name == _LABELS else labels.stem, photos
    )
    return dataset if split is None else dataset.only(split)


def _countries(rows: list[tables.Row], positions: list[tuple[float, float] | None]) -> list[str]:
    known = {name: find_country(name) for name in {row.cells["country"] for row in rows} if name}
    spots = []
    for row, position in zip(rows, positions, strict=True):
        if (name := row.cells["country"]) and not known[name]:
            raise row.error(f"{name!r} is not the name or ISO code of a country.")
        if not name:
            if position is None:
                raise row.error("it needs a country, or a latitude and a longitude.")
            spots.append(position)
    found = iter(countries_at(*np.array(spots).T) if spots else [])
    return [known.get(row.cells["country"]) or next(found) for row in rows]


def _locate(row: tables.Row, folder: Path) -> str:
    if not (name := row.cells["image"].replace("\\", "/")):
        raise row.error("it names no image.")
    beside, below = folder / name, folder / "images" / name
    return str(below if not beside.exists() and below.exists() else beside)


def _split(name: str) -> str:
    return _SPLIT_SPELLINGS.get(name.lower(), name.lower())
