"""Posts and comments, one at a time, from each kind of file that Reddit's text is saved in."""

import csv
import io
import json
import zipfile
from collections import Counter
from collections.abc import Iterator
from compression import zstd
from pathlib import Path
from typing import IO, Any

from geoclue import DataError, read_table

Item = dict[str, Any]

_EXPORT_FILES = ("posts.csv", "comments.csv")
# An export also holds each post's IP address, which is never read.
_EXPORT_COLUMNS = ("id", "permalink", "subreddit", "title", "body")
# A dump is read a line at a time. Only a saved page is parsed whole, at about ten times its size.
_LARGEST_DOCUMENT = 16 * 2**20


def read_items(path: Path, skipped: Counter[str]) -> Iterator[Item]:
    suffix = path.suffix.lower()
    if path.is_dir():
        exported = [path / name for name in _EXPORT_FILES if (path / name).exists()]
        saved = [f for f in path.iterdir() if f.suffix in (".json", ".jsonl", ".ndjson", ".zst")]
        for member in exported or sorted(saved):
            yield from read_items(member, skipped)
    elif suffix == ".csv":
        rows = read_table(path, {name: (name,) for name in _EXPORT_COLUMNS}, needed="body")
        yield from (row.cells for row in rows)
    elif suffix == ".zip":
        yield from _from_export(path)
    elif suffix == ".zst_blocks":
        raise DataError(f"{path} is in Arctic Shift's retired container; get the .zst dump.")
    else:
        with path.open("rb") as file:
            yield from _from_json(_unzstd(file, path) if suffix == ".zst" else file, path, skipped)


def _from_export(path: Path) -> Iterator[Item]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if Path(name).name in _EXPORT_FILES]
            if not names:
                raise DataError(
                    f"{path} is not an account export: it has no posts.csv or comments.csv."
                )
            for name in names:
                with io.TextIOWrapper(archive.open(name), "utf-8-sig", newline="") as text:
                    for row in csv.DictReader(text):
                        yield {column: row.get(column) for column in _EXPORT_COLUMNS}
    except (zipfile.BadZipFile, UnicodeDecodeError, csv.Error) as error:
        raise DataError(f"{path} is not a readable account export: {error}.") from error


def _unzstd(file: IO[bytes], path: Path) -> IO[bytes]:
    if file.read(4) != b"\x28\xb5\x2f\xfd":
        raise DataError(f"{path} is not a zstd file.")
    file.seek(0)
    # As the dumps are made.
    window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
    return io.BufferedReader(zstd.ZstdFile(file, options=window))


def _from_json(stream: IO[bytes], path: Path, skipped: Counter[str]) -> Iterator[Item]:
    """One document, or one on each line."""
    try:
        start = stream.read(_LARGEST_DOCUMENT)
        start += stream.readline(_LARGEST_DOCUMENT)
        try:
            document = json.loads(start)
        except ValueError as error:
            yield from _from_lines([io.BytesIO(start), stream], path, skipped, error)
        else:
            yield from _unwrap(document)
    except (zstd.ZstdError, EOFError) as error:
        raise DataError(f"{path} is damaged: {error}.") from error


def _from_lines(
    streams: list[IO[bytes]], path: Path, skipped: Counter[str], as_document: ValueError
) -> Iterator[Item]:
    good = bad = 0
    for stream in streams:
        while line := stream.readline(_LARGEST_DOCUMENT):
            try:
                items = list(_unwrap(json.loads(line))) if line.strip() else []
            except ValueError:
                skipped["a broken line"] += 1
                bad += 1
                if not good and bad > 10:
                    break
                continue
            good += len(items)
            yield from items
    if bad and not good:
        raise DataError(
            f"{path} is neither JSON of at most {_LARGEST_DOCUMENT >> 20} MB nor one post on each "
            f"line ({as_document})."
        )


def _unwrap(value: Any) -> Iterator[Item]:
    """Through lists, listings, `kind`/`data` wrappers and replies."""
    if isinstance(value, list):
        for item in value:
            yield from _unwrap(item)
    elif isinstance(value, dict):
        if "body" in value or "title" in value:
            yield value
        for key in ("data", "children", "replies"):
            yield from _unwrap(value.get(key))
