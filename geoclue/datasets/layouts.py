"""Recognises how a data set is laid out, and reads it."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from geoclue import progress, tables
from geoclue.atlas.names import find_country
from geoclue.datasets.dataset import SPLITS, Dataset, split_name
from geoclue.datasets.labels import Gatherer, Label
from geoclue.errors import DataError, PhotoError
from geoclue.photos.finding import walk
from geoclue.photos.opening import open_photo
from geoclue.photos.stills import Still

LAYOUTS = (
    "A data set is a folder with one of these: a folder of photos for each country (Sweden/, NO/), "
    "perhaps inside train/, val/ and test/; a CSV file with the columns image, and country or lat "
    "and lon; or photos with GPS tags. The Im2GPS, OSV-5M, Country211 and G³ layouts work too."
)
_LABELS = "labels.csv"
_TAGS_WITHIN = 200  # If none of so many photos across a set has a position, no more are opened.


def read_dataset(path: str | os.PathLike[str], split: str | None = None) -> Dataset:
    """From a folder in any of the layouts, or from a CSV file."""
    path = Path(path)
    if not path.exists():
        raise DataError(f"There is no {path}. {LAYOUTS}")
    gathered = Gatherer(path if path.is_dir() else path.parent)
    if not path.is_dir():
        gathered.read_table(path)
    elif not any(read(gathered, split) for read in _READERS):
        raise DataError(f"{path.resolve()} is not a data set. {LAYOUTS}")
    is_named = path.is_file() and path.name.lower() != _LABELS
    dataset = gathered.finish(path.stem if is_named else gathered.root.resolve().name)
    return dataset if split is None else dataset.only(split)


def known_positions(path: str | os.PathLike[str]) -> dict[str, tuple[float, float]]:
    """By file: from the labels of any layout, and else from each photo's own tags or sidecars."""
    path, gathered = Path(path), Gatherer(Path(path) if Path(path).is_dir() else Path(path).parent)
    if not path.is_dir():
        gathered.read_table(path)
    elif not _labels_file(gathered, None):
        with suppress(DataError):  # An archive may hold spreadsheets of any kind.
            _ = _g3(gathered, None) or _tables(gathered, None)
    found = {label.file: label.position for label in reversed(gathered.labels) if label.position}
    files = (
        [file for file in walk(str(path)) if str(Path(file)) not in found] if path.is_dir() else []
    )
    with progress.task("Looking for positions", len(files)) as advance:
        for file in files:
            found |= {file: position} if (position := _position(file)) else {}
            advance(1)
    return found


def _tables(gathered: Gatherer, split: str | None) -> bool:
    """labels.csv; a table for each split, as in OSV-5M; or the only table, as in Im2GPS."""
    found = {p.stem.lower(): p for p in _inside(gathered.root) if may_be_labels(p)}
    by_split = {split_name(stem): p for stem, p in found.items() if split_name(stem) in SPLITS}
    if "labels" in found:
        gathered.read_table(found["labels"])
    elif by_split:
        # OSV-5M's training table has five million rows, which testing has no use for.
        for name in ["test"] if split == "test" and "test" in by_split else by_split:
            gathered.read_table(by_split[name], name)
    elif len(found) > 1:
        names = ", ".join(path.name for path in found.values())
        raise DataError(f"{gathered.root} has several tables ({names}); name the one to use.")
    elif found:
        gathered.read_table(found.popitem()[1])
    return bool(found)


def _g3(gathered: Gatherer, _: str | None) -> bool:
    folders = (gathered.root, gathered.root / "dataset")
    folder = next((f for f in folders if any((f / s / f"{s}.csv").exists() for s in SPLITS)), None)
    if folder is None:
        return False
    country_of = _g3_countries(folder) if (folder / "pseudo_labels").is_dir() else None
    for split in SPLITS:
        if (table := folder / split / f"{split}.csv").exists():
            gathered.read_table(table, split, country_of)
    return True


def _g3_countries(folder: Path) -> Callable[[str], str]:
    """The release has no country column: its code takes the first clue that names one country."""
    try:
        clues = json.loads(tables.read_text(folder / "guidebook.json"))
        named = {clue["CLUE_ID"]: {place["ISO3"] for place in clue["geoparsed"]} for clue in clues}
        countries = {}
        labels = json.loads(tables.read_text(folder / "pseudo_labels" / "countries.json"))
        for image, (ids, *_) in labels.items():
            # Réunion has no clue of its own.
            countries[image] = next((min(named[n]) for n in ids if len(named[n]) == 1), "REU")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DataError(f"The guidebook or pseudo-labels in {folder} are damaged.") from error
    return lambda image: countries.get(image, "")


def _country_folders(gathered: Gatherer, _: str | None) -> bool:
    splits = {
        f: split_name(f.name) for f in _folders(gathered.root) if split_name(f.name) in SPLITS
    }
    folders = {
        folder: (find_country(folder.name.replace("_", " ")), split)
        for parent, split in (splits or {gathered.root: ""}).items()
        for folder in _folders(parent)
    }
    if sum(country is not None for country, _ in folders.values()) <= max(1, len(folders) / 2):
        return False
    files = list(walk(str(gathered.root)))
    depth = len(gathered.root.parts) + 1 + bool(splits)
    for file, position in zip(files, _positions(files), strict=True):
        folder = Path(*Path(file).parts[:depth])
        country, split = folders.get(folder, (None, ""))
        if country:
            gathered.labels.append(Label(file, country, position, split))
        elif folder in folders:
            gathered.skip(file, f"{folder.name!r} is not the name or ISO code of a country", split)
        else:
            gathered.skip(file, "it is in no country's folder")
    return True


def _tagged(gathered: Gatherer, _: str | None) -> bool:
    files = list(walk(str(gathered.root)))
    for file, position in zip(files, _positions(files), strict=True):
        if position:
            gathered.labels.append(Label(file, None, position))
        else:
            gathered.skip(file, "it has no GPS position")
    return bool(gathered.labels)


def _positions(files: list[str]) -> list[tuple[float, float] | None]:
    is_tagged = any(map(_position, files[:: 1 + len(files) // _TAGS_WITHIN]))
    return [_position(file) if is_tagged else None for file in files]


def _position(path: str) -> tuple[float, float] | None:
    try:
        with open_photo(path) as opened:
            own = opened.metadata()
            segments = getattr(opened.image, "applist", []) if isinstance(opened, Still) else []
    except PhotoError:
        return None
    if own.lat is not None and own.lon is not None:
        return own.lat, own.lon
    # Im2GPS's original JPEGs hold it in comments.
    comments = b"\n".join(text for marker, text in segments if marker == "COM")
    lat, lon = (
        re.search(rb"(?m)^%s: *(-?\d+\.?\d*)" % name, comments)
        for name in (b"latitude", b"longitude")
    )
    return (float(lat[1]), float(lon[1])) if lat and lon else None


def may_be_labels(path: Path) -> bool:
    """geoclue's own answers have the same columns, and must never be taken for the truth."""
    if path.suffix.lower() != ".csv" or not path.is_file():
        return False
    with path.open("rb") as file:
        return b"country_probability" not in file.readline(1000)


def _inside(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__")))


def _folders(folder: Path) -> list[Path]:
    return [path for path in _inside(folder) if path.is_dir()]


def _labels_file(gathered: Gatherer, split: str | None) -> bool:
    return (gathered.root / _LABELS).exists() and _tables(gathered, split)


# A stray spreadsheet beside country folders is not their labels, unless it is named so.
_READERS = (_labels_file, _g3, _country_folders, _tables, _tagged)
