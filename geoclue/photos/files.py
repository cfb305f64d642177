"""Opens the bytes of a photo, on a disk or in memory."""

import hashlib
import io
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from geoclue.errors import PhotoError

# What the decoders raise for bytes that they cannot make sense of.
DECODING_ERRORS = (
    OSError, SyntaxError, ValueError, EOFError, RuntimeError, LookupError, struct.error,
)  # fmt: skip


class InMemory(str):
    """A photo's bytes under a name. It stands wherever a photo's path can."""

    data: bytes

    def __new__(cls, name: str, data: bytes) -> InMemory:
        named = super().__new__(cls, name)
        named.data = data
        return named

    def __getnewargs__(self) -> tuple[str, bytes]:  # type: ignore[override]
        return str(self), self.data


@contextmanager
def open_file(path: str | Path) -> Iterator[BinaryIO]:
    """Any failure to read or decode the file, inside the block, becomes a `PhotoError`."""
    try:
        with io.BytesIO(path.data) if isinstance(path, InMemory) else _open(Path(path)) as file:
            yield file
    except FileNotFoundError as error:
        raise PhotoError("no such file") from error
    except MemoryError as error:
        raise PhotoError("there is not enough memory to decode it") from error
    except DECODING_ERRORS as error:
        if reason := getattr(error, "strerror", None):
            raise PhotoError(reason.lower()) from error
        raise damaged(str(error).strip()) from error


def damaged(cause: str) -> PhotoError:
    return PhotoError(f"the file is truncated or damaged ({cause})")


def _open(path: Path) -> BinaryIO:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise PhotoError("the folder holds no photos")
    if not stat.S_ISREG(mode):  # Opening a pipe could wait for ever.
        raise PhotoError("not a regular file; give - to read standard input")
    return path.open("rb")


def sha256_of(file: BinaryIO) -> str:
    """Leaves the file where it was, for a decoder that has read its header."""
    digest, position = hashlib.sha256(), file.tell()
    file.seek(0)
    while block := file.read(1 << 16):
        digest.update(block)
    file.seek(position)
    return digest.hexdigest()
