"""Gathers labels from tables and files, and keeps the reason for each one that cannot be used."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from geoclue import tables
from geoclue.atlas import positions
from geoclue.atlas.borders import countries_at
from geoclue.atlas.phrases import country_in
from geoclue.datasets.dataset import Dataset, Labelled, split_name
from geoclue.errors import DataError, Failure
from geoclue.photos.finding import walk

COLUMNS = {
    "image": (
        "image", "file", "filename", "file_name", "path", "photo", "img_id", "image_path",
        "sourcefile", "image_id", "image_name", "filepath", "file_path", "id", "name",
    ),
    **positions.COLUMNS,
    "country": (*tables.COUNTRY_HEADERS, "label"),
    "split": ("split",),
    # The widest grouping comes first: intervals are only honest over independent units.
    "group": ("area", "author", "photographer", "user", "sequence", "group", "panorama", "pano_id"),
}  # fmt: skip
_PANORAMA_VIEW = re.compile(r"(.{6,})_[0-3]\.\w+")


@dataclass(frozen=True)
class Label:
    """With a country, a position or both."""

    file: str
    country: str | None
    position: tuple[float, float] | None
    split: str = ""
    group: str = ""


class Gatherer:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.labels: list[Label] = []
        self.tables: list[Path] = []
        self.skipped: list[tuple[str, Failure]] = []

    def skip(self, where: str, problem: str, split: str = "") -> None:
        self.skipped.append((split, Failure(where, problem)))

    def read_table(
        self, path: Path, split: str = "", country_of: Callable[[str], str] | None = None
    ) -> None:
        """`country_of` gives the country of an image's name, for a table that has none."""
        rows = tables.read_table(path, COLUMNS, needed="image")
        positions.refuse_misread(rows)
        self.tables.append(path)
        placed = []
        for row in rows:
            own_split = split_name(row.cells["split"]) or split
            try:
                self.labels.append(label := self._label(row, own_split, country_of))
            except tables.RowError as error:
                self.skip(error.where, error.problem, own_split)
            else:
                placed += [(row, label.position, label.country)] if label.position else []
        positions.refuse_contradicted(placed)

    def finish(self, name: str) -> Dataset:
        unique: dict[str, Label] = {}
        for label in self.labels:
            if (first := unique.setdefault(label.file, label)) is not label:
                problem = "it is listed twice" if first == label else "a second row labels it anew"
                self.skip(label.file, problem, label.split)
        if not unique:
            first_problem = self.skipped and "{file}: {error}".format(**vars(self.skipped[0][1]))
            raise DataError(f"{name} has no labelled photo. {first_problem or ''}".strip())
        spots = [label.position for label in unique.values() if not label.country]
        found = iter(countries_at(*np.array(spots).T) if spots else [])
        photos = [self._labelled(label, label.country or next(found)) for label in unique.values()]
        return Dataset(name, photos, self.skipped, self.tables)

    def _label(self, row: tables.Row, split: str, country_of: Callable[[str], str] | None) -> Label:
        if not (name := row.cells["image"].replace("\\", "/")):
            raise row.error("it names no image")
        position = positions.position_of(row)
        position = None if position == (0, 0) else position  # What a camera without a fix writes.
        given = row.cells["country"] or (country_of(name) if country_of else "")
        country = country_in(given) if given else None
        if given and not country:
            raise row.error(f"{given!r} is not the name or ISO code of a country")
        if not country and not position:
            raise row.error("it needs a country, or a latitude and a longitude")
        return Label(self._locate(row, name), country, position, split, row.cells["group"])

    def _locate(self, row: tables.Row, name: str) -> str:
        """Beside the table, in images/, or else anywhere under the root, with any ending."""
        for folder in (row.path.parent, row.path.parent / "images"):
            if (folder / name).is_file():
                return str(folder / name)
        # Only a bare name is searched for: "b/1.jpg" is not "a/1.jpg".
        found = self._files.get(name) or self._files.get(name.rpartition(".")[0], [])
        if len(found) > 1:
            one, other = (Path(file).relative_to(self.root) for file in found[:2])
            raise row.error(f"{name} could be {one} or {other}")
        return found[0] if found else str(row.path.parent / name)

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file in walk(str(self.root)):
            for key in {Path(file).name, Path(file).stem}:
                files[key].append(file)
        return files

    def _labelled(self, label: Label, country: str) -> Labelled:
        # Without the root, so that the splits are the same from wherever the set is named.
        name = Path(label.file).as_posix().removeprefix(f"{self.root.as_posix()}/")
        spot = view[1] if (view := _PANORAMA_VIEW.fullmatch(name)) else name
        group = label.group or spot
        if label.position:
            spot = "{:.5f},{:.5f}".format(*label.position)
            group = label.group or "{:.2f},{:.2f}".format(*label.position)
        return Labelled(label.file, country, label.position, label.split, group, spot)
