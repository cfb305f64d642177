"""Labelled photos, and how they are divided into splits."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from geoclue import progress
from geoclue.errors import Failure, UsageError
from geoclue.storage import fingerprint

SPLITS = ("train", "val", "test")
_SPELLINGS = {"valid": "val", "validation": "val", "training": "train", "testing": "test"}
_HELD_OUT = 0.1  # For val, and as much again for test.


@dataclass(frozen=True)
class Labelled:
    file: str
    country: str
    position: tuple[float, float] | None
    split: str
    group: str
    """Photos of one photographer, area or panorama, which are not independent."""
    spot: str
    """Photos that are views of the same spot."""


@dataclass(frozen=True)
class Dataset:
    name: str
    photos: Sequence[Labelled]
    skipped: Sequence[tuple[str, Failure]] = field(default_factory=list)
    """The rows and files that have no usable label, each with its split."""
    tables: Sequence[Path] = ()
    """The files that the labels were read from."""

    @property
    def files(self) -> list[str | Path]:
        return [*self.tables, *(photo.file for photo in self.photos)]

    @property
    def unusable(self) -> list[Failure]:
        return [failure for _, failure in self.skipped]

    def only(self, split: str) -> Dataset:
        """Without splits of its own, a data set is divided as `train` divides it."""
        split = split_name(split)
        whole = self if any(photo.split for photo in self.photos) else self.with_splits()
        if not (chosen := [photo for photo in whole.photos if photo.split == split]):
            known = ", ".join(sorted({photo.split for photo in whole.photos} - {""}))
            raise UsageError(f"{self.name} has no split named {split!r}; it has {known}.")
        skipped = [row for row in self.skipped if row[0] in (split, "")]
        return Dataset(f"{self.name} {split}", chosen, skipped, self.tables)

    def without_test(self) -> Dataset:
        chosen = [photo for photo in self.photos if photo.split != "test"]
        if not chosen:
            raise UsageError(f"{self.name} has only test photos, which are kept for reporting.")
        return replace(self, photos=chosen, skipped=[r for r in self.skipped if r[0] != "test"])

    def with_splits(self) -> Dataset:
        """With train and val rows, and test rows too if it names no splits. Groups stay whole."""
        named = {photo.split for photo in self.photos}
        if {"train", "val"} <= named:
            return self
        # A set with only val and test rows trains on some of the former.
        pool = next((split for split in ("train", "", "val") if split in named), None)
        held_out = ["val", "test"] if named == {""} else ["val"]
        chosen = _divide([photo for photo in self.photos if photo.split == pool], held_out)
        progress.notice(
            f"Holding out a tenth of {self.name} as {' and another as '.join(held_out)}."
        )
        photos = [replace(p, split=chosen[p.group]) if p.split == pool else p for p in self.photos]
        return replace(self, photos=photos)


def group_weights(photos: Sequence[Labelled]) -> list[float]:
    """A group counts by the square root of its size, so that no photographer decides a fit."""
    sizes = Counter(photo.group for photo in photos)
    return [sizes[photo.group] ** -0.5 for photo in photos]


def by_spot(photos: Sequence[Labelled], most: int) -> list[list[Labelled]]:
    spots = defaultdict(list)
    for photo in photos:
        spots[photo.spot, photo.country].append(photo)
    return [views[:most] for views in spots.values()]


def split_name(name: str) -> str:
    plain = name.lower().rstrip(".")
    return _SPELLINGS.get(plain, plain)


def _divide(photos: Sequence[Labelled], held_out: list[str]) -> dict[str, str]:
    """Each group's split, country by country, so that small countries are held out too."""
    countries: dict[str, Counter[str]] = defaultdict(Counter)
    for photo in photos:
        countries[photo.group][photo.country] += 1
    by_country = defaultdict(list)
    for group in sorted(countries, key=fingerprint):
        by_country[max(sorted(countries[group]), key=countries[group].__getitem__)].append(group)
    chosen: dict[str, str] = {}
    for groups in by_country.values():
        # A country's first group always trains.
        each = min(max(round(len(groups) * _HELD_OUT), 1), len(groups) - 1)
        splits = [split for split in held_out for _ in range(each)][: len(groups) - 1]
        chosen |= dict(zip(groups, splits + ["train"] * len(groups), strict=False))
    return chosen
