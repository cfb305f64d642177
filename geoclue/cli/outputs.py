"""Checks the files that a command will write, before work that may take hours."""

import errno
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from geoclue.errors import UsageError

Files = Iterable[str | Path]


def require_writable(inputs: Files, **files: Path | None) -> None:
    """`files` are by option, and none of them may be among the run's `inputs`."""
    named = {f"--{option}": path for option, path in files.items() if path}
    if len({path.resolve() for path in named.values()}) < len(named):
        raise UsageError(f"{' and '.join(named)} need different files.")
    refuse_inputs(inputs, named.items())
    for option, path in named.items():
        if path.is_dir():
            raise UsageError(f"{option} needs a file name, and {path} is a folder.")
        if path.is_file():
            from geoclue.photos.formats import format_of

            with path.open("rb") as file:
                # `--output *.jpg`, with the file name forgotten, would destroy the first photo.
                if b"\0" in (start := file.read(4096)) or format_of(start):
                    raise UsageError(f"{path} is not a text file, so {option} will not replace it.")
        if option == "--report" and path.suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"--report needs a name that ends in .html, not {path}.")
        there = next(one for one in [path, *path.resolve().parents] if one.exists())
        if not os.access(there, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(there))


def refuse_inputs(inputs: Files, outputs: Iterable[tuple[str, Path]]) -> None:
    """Files are compared as the disk knows them, whichever link or spelling names them."""
    from geoclue import storage

    existing = {_identity(path): (option, path) for option, path in outputs if path.is_file()}
    stored = [storage.folder("config"), storage.folder("data") / "clues"]
    for files in (inputs, named_by(map(str, stored))) if existing else ():
        for file in files:
            if clash := existing.get(_identity(file)):
                option, path = clash
                alias = "" if Path(file) == path else f" (as {file})"
                raise UsageError(
                    f"{path} is one of this run's inputs{alias}, so {option} will not replace it."
                )


def named_by(values: Iterable[str | Path | None]) -> Iterator[Path]:
    """The files that options name, with all that a folder of guides or a model holds."""
    from geoclue import storage

    for value in filter(None, values):
        if path := storage.path_in(str(value)):
            yield from path.rglob("*") if path.is_dir() else [path]


def in_photo_folders(photos: Iterable[str]) -> Iterator[str | Path]:
    """The photos, and the tables that label them. Earlier results there may be replaced."""
    from geoclue.datasets.layouts import may_be_labels
    from geoclue.photos.finding import find_photos

    for given in photos:
        yield from find_photos([given])
        yield from (p for p in Path(given).rglob("*.[cC][sS][vV]") if may_be_labels(p))


def _identity(file: str | Path) -> object:
    try:
        state = Path(file).stat()
    except OSError, ValueError:
        return None
    return (state.st_dev, state.st_ino) if state.st_ino else Path(file).resolve()
