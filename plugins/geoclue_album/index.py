"""An album's embeddings, positions and times, kept up to date in the cache.

A database holds a row for each file and is committed as photos are read, so a stopped run loses
little. Answers read two flat arrays that are made from it.
"""

import hashlib
import math
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

import geoclue
from geoclue import EvidenceContext, Floats, Metadata, Photo, UsageError

ROW = np.dtype(
    [("lat", "f4"), ("lon", "f4"), ("clock", "f8"), ("offset", "f4"), ("camera", "u4"),
     ("content", "u8"), ("step", "f4"), ("name", "S96")]
)  # fmt: skip
"""`clock` is what the camera showed, in seconds; it and `offset` may be not a number."""
_FORMAT = 1
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, state TEXT, row BLOB, codes BLOB)"
)
# Looking at each file of a larger album would slow every answer, so for a while after doing so,
# only its folders are looked at. They show all but a file that is changed in place.
_MANY_FILES, _TRUSTED_SECONDS = 20_000, 3600
_CHUNK = 256


@dataclass(frozen=True)
class Index:
    rows: NDArray[Any]
    codes: NDArray[np.int8]

    @classmethod
    def of(cls, entries: Sequence[tuple[NDArray[Any], NDArray[np.int8]]]) -> Index:
        return cls(np.concatenate([row for row, _ in entries]), np.stack([c for _, c in entries]))

    def likeness(self, vectors: Floats) -> Floats:
        """By album photo and vector. Small pieces stay in the processor's cache as they widen."""
        found = np.empty((len(self.rows), len(vectors)), np.float32)
        for at in range(0, len(found), _CHUNK):
            found[at : at + _CHUNK] = self.codes[at : at + _CHUNK].astype(np.float32) @ vectors.T
        found *= self.rows["step"][:, None]
        return found


def entry_of(photo: Photo, position: tuple[float, float]) -> tuple[NDArray[Any], NDArray[np.int8]]:
    step = np.abs(photo.vector).max() / 127
    name = Path(photo.name).name.encode(errors="replace")
    row = (
        *position,
        *clock_of(photo.metadata),
        camera_of(photo.metadata),
        content_of(photo.files[0].sha256),
        step,
        name,
    )
    return np.array([row], ROW), np.round(photo.vector / step).astype(np.int8)


def clock_of(metadata: Metadata) -> tuple[float, float]:
    if metadata.taken is None:
        return math.nan, math.nan
    taken = datetime.fromisoformat(metadata.taken)
    # Scans get a round time for their day, and a clock that lost its power starts at New Year.
    is_round = (taken.minute, taken.second) == (0, 0) and taken.hour in (0, 12)
    if is_round or ((taken.month, taken.day, taken.hour) == (1, 1, 0) and taken.year % 10 == 0):
        return math.nan, math.nan
    offset = taken.utcoffset()
    return taken.replace(
        tzinfo=UTC
    ).timestamp(), math.nan if offset is None else offset.total_seconds()


def camera_of(metadata: Metadata) -> int:
    return (
        xxhash.xxh32_intdigest(metadata.camera.encode(errors="replace")) if metadata.camera else 0
    )


def content_of(sha256: str) -> int:
    return int(sha256[:16] or "0", 16)


def open_index(given: str, context: EvidenceContext) -> Index:
    from filelock import FileLock

    if not (album := Path(given).expanduser().resolve()).exists():
        raise UsageError(
            f"There is no album {given}. Name a folder of photos with known positions."
        )
    key = repr((os.fsencode(album), context.encoder.key, _FORMAT)).encode()
    folder = geoclue.own_cache("albums") / hashlib.sha256(key).hexdigest()[:16]
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if index := _if_current(folder, album):
            return index
        folders, files = _folders(album), _files(album)  # Before reading, which may take hours.
        with closing(_connect(folder / "files.sqlite")) as database:
            _update(database, album, context)
            _write_arrays(database, folder)
        np.savez(
            folder / "draft.npz", folders=list(folders), times=list(folders.values()), files=files
        )
        (folder / "draft.npz").replace(folder / "state.npz")
        return _load(folder)


def _if_current(folder: Path, album: Path) -> Index | None:
    with suppress(OSError, ValueError, KeyError, EOFError), np.load(folder / "state.npz") as state:
        index, checked = _load(folder), (folder / "state.npz").stat().st_mtime
        if len(index.rows) > _MANY_FILES and 0 <= time.time() - checked < _TRUSTED_SECONDS:
            times = [Path(name).stat().st_mtime_ns for name in state["folders"].tolist()]
            return index if times == state["times"].tolist() else None
        if state["files"] == _files(album):
            (folder / "state.npz").touch()
            return index
    return None


def _load(folder: Path) -> Index:
    return Index(*(np.load(folder / f"{name}.npy", "r") for name in ("rows", "codes")))


def _walk(album: Path) -> Iterator[tuple[str, list[str]]]:
    """An album that is a table has its photos beside it."""
    return geoclue.folders_under(str(album if album.is_dir() else album.parent), Counter())


def _folders(album: Path) -> dict[str, int]:
    """With the tables that may label their photos."""
    found = [album]
    for folder, names in _walk(album):
        found += [Path(folder), *(Path(folder, n) for n in names if n.lower().endswith(".csv"))]
    return {str(path): path.stat().st_mtime_ns for path in found}


def _files(album: Path) -> str:
    """Changes if any file does."""
    digest = xxhash.xxh3_64()
    for folder, names in _walk(album):
        for name in names:
            digest.update(os.fsencode(f"{folder}/{name} {_state(f'{folder}/{name}')}"))
    return digest.hexdigest()


def _state(path: str) -> str:
    try:
        own = os.stat(path)  # noqa: PTH116 (a Path for each of many files takes longer than this)
    except OSError:
        return ""
    return f"{own.st_size} {own.st_mtime_ns}"


def _connect(path: Path) -> sqlite3.Connection:
    try:
        (database := sqlite3.connect(path)).execute(_SCHEMA)
        database.execute("SELECT count(*) FROM files")
    except sqlite3.DatabaseError:  # It is only a cache.
        path.unlink()
        (database := sqlite3.connect(path)).execute(_SCHEMA)
    return database


def _update(database: sqlite3.Connection, album: Path, context: EvidenceContext) -> None:
    placed = geoclue.known_positions(album)
    states = {os.fsencode(file): f"{_state(file)} {at}" for file, at in placed.items()}
    stored = dict(database.execute("SELECT path, state FROM files"))
    database.executemany("DELETE FROM files WHERE path = ?", ((p,) for p in stored.keys() - states))
    new = [os.fsdecode(path) for path, state in states.items() if stored.get(path) != state]
    committed = time.monotonic()
    try:
        for file, photo in zip(new, context.read_photos(new), strict=True):
            parts = (
                [one.tobytes() for one in entry_of(photo, placed[file])]
                if isinstance(photo, Photo)
                else [None] * 2
            )
            row = os.fsencode(file), states[os.fsencode(file)], *parts
            database.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", row)
            if time.monotonic() - committed > 2:
                database.commit()
                committed = time.monotonic()
    finally:
        database.commit()


def _write_arrays(database: sqlite3.Connection, folder: Path) -> None:
    (folder / "state.npz").unlink(missing_ok=True)
    query = "FROM files WHERE row IS NOT NULL"
    [(count, width)] = database.execute(f"SELECT count(*), max(length(codes)) {query}")
    for name, column, kind, shape in (
        ("rows", "row", ROW, (count,)),
        ("codes", "codes", np.dtype("i1"), (count, width or 0)),
    ):
        with (folder / "draft").open("wb") as file:
            header = {
                "descr": np.lib.format.dtype_to_descr(kind),
                "fortran_order": False,
                "shape": shape,
            }
            np.lib.format.write_array_header_1_0(file, header)
            found: Iterator[tuple[bytes]] = database.execute(
                f"SELECT {column} {query} ORDER BY path"
            )
            file.writelines(data for (data,) in found)
        (folder / "draft").replace(folder / f"{name}.npy")
