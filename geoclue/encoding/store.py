"""The cache of embeddings. It is never needed: when it fails, the run goes on without it."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from geoclue import progress, storage
from geoclue.arrays import Floats

_SCHEMA = "CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, data BLOB, notes TEXT, sum INT)"


class VectorStore:
    """Vectors by key, in one SQLite file that several threads and runs may share."""

    def __init__(self, name: str) -> None:
        self._path = storage.folder("cache") / "embeddings" / f"{name}.sqlite"
        self._turn = Lock()
        self._database: sqlite3.Connection | None = None
        with self._guarded():
            self._database = _connect(self._path)

    def get(self, key: str) -> Floats | None:
        return stored[0] if (stored := self.get_noted(key)) else None

    def get_noted(self, key: str) -> tuple[Floats, dict[str, Any]] | None:
        with self._guarded():
            query = "SELECT data, CAST(notes AS BLOB), sum FROM arrays WHERE key = ?"
            row = self._database and self._database.execute(query, (key,)).fetchone()
            # SQLite notices damage to its structure, but not to the values.
            if row and isinstance(row[0], bytes) and zlib.crc32(row[0] + (row[1] or b"")) == row[2]:
                shape, notes = json.loads(row[1])
                return np.frombuffer(row[0], np.float32).reshape(shape), notes
        return None

    def put(self, vectors: Mapping[str, Floats], notes: Mapping[str, Any] | None = None) -> None:
        rows = []
        for key, vector in vectors.items():
            data, text = (
                vector.astype(np.float32).tobytes(),
                json.dumps([vector.shape, notes or {}]),
            )
            rows.append((key, data, text, zlib.crc32(data + text.encode())))
        with self._guarded():
            if self._database:
                with self._database:
                    self._database.executemany(
                        "INSERT OR REPLACE INTO arrays VALUES (?,?,?,?)", rows
                    )

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                self.close()
                progress.notice(f"Going on without the cache {self._path}: {error}.")
                code = getattr(error, "sqlite_errorcode", None)
                if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    with suppress(OSError):  # The next run starts a fresh one.
                        self._path.unlink()


def _connect(path: Path) -> sqlite3.Connection:
    # Embeddings reveal what the photos show, so other accounts may not read them.
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=30, check_same_thread=False)
    with suppress(sqlite3.OperationalError):  # Busy: another run is making the same switch.
        database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute(_SCHEMA)
    return database
