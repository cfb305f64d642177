"""Expands files and folders into the photos to read."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from geoclue import progress

# HEIC is listed so that such a photo is reported as unread, not passed over.
_SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".tif", ".tiff", ".gif",
    ".bmp", ".jp2", ".ppm", ".heic", ".heif", ".jxl",
}  # fmt: skip


def find_photos(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Files as they were given; for a folder, the images at any depth in a stable order."""
    found: list[str] = []
    for path in (os.fspath(given) for given in paths):
        inside = list(_walk(path)) if Path(path).is_dir() else []
        found += inside or [path]  # A folder without photos stays, to be reported as such.
    return found


def _walk(top: str) -> Iterator[str]:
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
            if not name.startswith(".") and Path(name).suffix.lower() in _SUFFIXES:
                yield os.path.join(folder, name)  # noqa: PTH118 (Path would rewrite "./x")
