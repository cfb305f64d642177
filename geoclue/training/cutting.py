"""Cuts panoramas into the G³ paper's four views."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from geoclue import progress, storage
from geoclue.datasets.dataset import Labelled
from geoclue.datasets.layouts import read_dataset
from geoclue.errors import DataError, Failure, PhotoError, UsageError
from geoclue.photos import panoramas
from geoclue.photos.finding import find_photos
from geoclue.photos.opening import open_photo
from geoclue.threads import map_in_order

WIDTH = 1024


def cut_panoramas(source: Path, out: Path, width: int = WIDTH) -> Iterator[str | Failure]:
    """Each file once its views are written. A data set's labels go along, as labels.csv."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"{out} already holds something; name a new or empty folder.")
    root = source if source.is_dir() else source.parent
    labels: dict[str, Labelled] = {}
    if source.suffix.lower() == ".csv":
        labels = {photo.file: photo for photo in read_dataset(source).photos}
        files = list(labels)
    else:
        files = find_photos([source])
        if source.is_dir() and any(source.glob("*.csv")):  # A faulty table must be reported.
            labels = {photo.file: photo for photo in read_dataset(source).photos}
        elif source.is_dir():
            with suppress(DataError):  # Panoramas need no labels to be cut.
                labels = {photo.file: photo for photo in read_dataset(source).photos}
    stems = _stems(files, root)

    def cut(file: str) -> str | Failure:
        try:
            with open_photo(file) as opened:
                picture = opened.frames(2 * width)[0]
        except PhotoError as error:
            return Failure(file, str(error))
        if abs(picture.width / picture.height - 2) > 0.02 and not panoramas.is_all_round(picture):
            return Failure(file, "not a panorama that goes all the way round")
        for number, view in enumerate(panoramas.cut(picture, width)):
            with storage.replacing(out / f"{stems[file]}_{number}.jpg") as draft:
                view.save(draft, quality=92)
        return file

    done = []
    with progress.task("Cutting panoramas", len(files)) as advance:
        for result in map_in_order(cut, files):
            advance(1)
            if isinstance(result, str) and result in labels:
                done.append((stems[result], labels[result]))
            yield result
    if done:
        _write_labels(out / "labels.csv", done)


def _stems(files: Sequence[str], root: Path) -> dict[str, str]:
    """Names in the same subfolders; a.jpg and a.png must not overwrite each other's views."""
    stems: dict[str, str] = {}
    taken = set()
    for number, file in enumerate(files):
        path = Path(file).resolve()
        inside = path.is_relative_to(root.resolve()) and path != root.resolve()
        stem = (path.relative_to(root.resolve()) if inside else Path(path.name)).with_suffix("")
        name = stem.as_posix()
        stems[file] = f"{name}-{number}" if name.lower() in taken else name
        taken.add(stems[file].lower())
    return stems


def _write_labels(path: Path, done: Sequence[tuple[str, Labelled]]) -> None:
    groups: dict[str, int] = {}
    with storage.replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "lat", "lon", "country", "split", "group"])
        for stem, label in done:
            group = groups.setdefault(label.group, len(groups))
            rest = [*(label.position or ("", "")), label.country, label.split, group]
            # "./" keeps a spreadsheet from taking a name for a formula.
            table.writerows([f"./{stem}_{number}.jpg", *rest] for number in range(4))
