"""Expands files and folders into the photos to read."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from geoclue import progress
from geoclue.errors import PhotoError
from geoclue.photos import formats
from geoclue.photos.files import InMemory, open_file

# Most of these begin like a TIFF file, and stand beside a JPEG of the same picture.
_RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2")


def find_photos(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Files as given; for a folder, the photos and videos at any depth, in a stable order."""
    found: list[str] = []
    for path in (os.fspath(given) for given in paths):
        inside = list(walk(path)) if not isinstance(path, InMemory) and Path(path).is_dir() else []
        found += inside or [path]  # A folder without photos stays, to be reported as such.
    return found


def walk(top: str) -> Iterator[str]:
    def report(error: OSError) -> None:
        progress.notice(f"Skipping the folder {error.filename}: {error.strerror}.")

    visited = set()
    for folder, folders, names in os.walk(top, onerror=report, followlinks=True):
        real = Path(folder).resolve()
        if real in visited:  # A link that leads back.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            path = os.path.join(folder, name)  # noqa: PTH118 (Path would rewrite "./x")
            if not name.startswith(".") and _is_photo(path):
                yield path


def _is_photo(path: str) -> bool:
    """A file that is named like one counts even when it is broken, so that it is reported."""
    if path.lower().endswith(formats.SUFFIXES + _RAW_SUFFIXES):
        return path.lower().endswith(formats.SUFFIXES)
    try:
        with open_file(path) as file:
            return formats.format_of(file.read(formats.START_BYTES)) is not None
    except PhotoError:
        return False
