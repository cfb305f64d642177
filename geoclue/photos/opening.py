"""Opens a file as a still or a video, by its content."""

import math
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from geoclue.errors import PhotoError
from geoclue.photos import formats
from geoclue.photos.files import InMemory, damaged, open_file
from geoclue.photos.stills import Still
from geoclue.photos.videos import Video

Opened = Still | Video


@contextmanager
def open_photo(path: str | Path) -> Iterator[Opened]:
    """Pixels are decoded when they are first asked for, and freed when the block ends."""
    with open_file(path) as file:
        opened = _by_content(file, None if isinstance(path, InMemory) else Path(path))
        with formats.DECODING.taking(math.prod(opened.size)):
            try:
                yield opened
            finally:
                opened.release()


def _by_content(file: BinaryIO, path: Path | None) -> Opened:
    file.seek(0)
    start = file.read(formats.START_BYTES)
    file.seek(0)
    form = formats.format_of(start)
    if form is None:
        problem = "not an image or video in a format that geoclue reads"
        raise PhotoError(problem if start else "the file is empty")
    if form == "PDF":
        raise PhotoError("a PDF; export the page as a picture")
    if form in ("HEIF", "AVIF", "mov") and _is_cut_short(file):
        raise damaged("its data ends before the picture does")
    return (Video if form in formats.VIDEOS else Still)(file, form, path)


def _is_cut_short(file: BinaryIO) -> bool:
    """Whether the box of media data runs past the end. libheif would leave those tiles empty."""
    end, start = file.seek(0, os.SEEK_END), 0
    try:
        while start + 16 <= end:
            file.seek(start)
            size, name, long_size = struct.unpack(">I4sQ", file.read(16))
            size = long_size if size == 1 else size
            if name == b"mdat" or size < 8:
                return bool(start + size > end)
            start += size
        return False
    finally:
        file.seek(0)
