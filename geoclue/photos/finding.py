"""Expands files and folders into the photos to read."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from geoclue import progress
from geoclue.errors import PhotoError
from geoclue.photos import formats
from geoclue.photos.files import InMemory, open_file

type PassedOver = Counter[str]
"""How many there are of each kind of thing."""
# Those of Synology, QNAP, Windows, macOS and Lightroom.
_NO_PHOTOS_INSIDE = re.compile(
    r"(?i)\..*|@eaDir|[#@]recycle|\$recycle\.bin|recycler|#snapshot|@recently-snapshot|@__thumb"
    r"|network trash folder|system volume information|__macosx|.*\.lrdata"
)
_BESIDE_PHOTOS = (".xmp", ".json", ".aae", ".csv")


def find_photos(
    paths: Iterable[str | os.PathLike[str]], passed_over: PassedOver | None = None
) -> list[str]:
    """Files as given; for a folder, the photos and videos at any depth, in a stable order."""
    found: list[str] = []
    for path in (os.fspath(given) for given in paths):
        is_folder = not isinstance(path, InMemory) and Path(path).is_dir()
        inside = list(walk(path, passed_over)) if is_folder else []
        found += inside or [path]  # A folder without photos stays, to be reported as such.
    return found


def walk(top: str, passed_over: PassedOver | None = None) -> Iterator[str]:
    passed = Counter[str]() if passed_over is None else passed_over
    for folder, names in folders_under(top, passed):
        jpegs = {_stem(name) for name in names if name.lower().endswith((".jpg", ".jpeg"))}
        for name in names:
            path = os.path.join(folder, name)  # noqa: PTH118 (Path would rewrite "./x")
            if name.lower().endswith(formats.RAW_SUFFIXES) and _stem(name) in jpegs:
                passed["RAW file| beside a JPEG of the same picture"] += 1
            elif kind := _other_kind(path):
                passed[kind] += not name.lower().endswith(_BESIDE_PHOTOS)
            else:
                yield path


def folders_under(top: str, passed_over: PassedOver) -> Iterator[tuple[str, list[str]]]:
    """Each with the names of its files, but for hidden ones."""

    def report(error: OSError) -> None:
        progress.notice(f"Skipping the folder {error.filename}: {error.strerror}.")

    visited = set()
    for folder, folders, names in os.walk(top, onerror=report, followlinks=True):
        real = Path(folder).resolve()
        if real in visited:  # A link that leads back.
            folders.clear()
            continue
        visited.add(real)
        kept = sorted(name for name in folders if not _NO_PHOTOS_INSIDE.fullmatch(name))
        passed_over["folder| of thumbnails, deleted or hidden files"] += len(folders) - len(kept)
        folders[:] = kept
        yield folder, sorted(name for name in names if not name.startswith("."))


def in_words(passed_over: PassedOver) -> str | None:
    """A | in a kind stands where its plural takes an s."""
    kinds = [f"{n:,} {kind.replace('|', 's' * (n > 1))}" for kind, n in (+passed_over).items()]
    return f"Passed over: {'; '.join(kinds)}." if kinds else None


def raws_beside(photo: Path) -> list[Path]:
    """Those that `walk` counts as this JPEG."""
    endings = [e for own in formats.RAW_SUFFIXES for e in (own, own.upper())]
    found = {path.name.lower(): path for path in map(photo.with_suffix, endings) if path.is_file()}
    return list(found.values()) if photo.suffix.lower() in (".jpg", ".jpeg") else []


def _stem(name: str) -> str:
    return name.rpartition(".")[0]


def _other_kind(path: str) -> str | None:
    """A file that is named like a photo counts even when it is broken, so that it is reported."""
    if path.lower().endswith(formats.SUFFIXES + formats.RAW_SUFFIXES):
        return None
    form = None
    if not path.lower().endswith(_BESIDE_PHOTOS):
        try:
            with open_file(path) as file:
                form = formats.format_of(file.read(formats.START_BYTES))
        except PhotoError:
            return "file| that cannot be opened"
    if form == "PDF":
        return "PDF file| (export each page as a picture)"
    return None if form else "other file| with no picture"
