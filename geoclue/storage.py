"""Where geoclue keeps its files, and how it writes them."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import platformdirs

_PLATFORM_FOLDERS = {
    "config": platformdirs.user_config_path,
    "data": platformdirs.user_data_path,
    "cache": platformdirs.user_cache_path,
}


def folder(kind: Literal["config", "data", "cache"]) -> Path:
    """The user's folder of this kind. It may not exist yet."""
    if home := os.environ.get("GEOCLUE_HOME"):
        return Path(home).expanduser() / kind
    return _PLATFORM_FOLDERS[kind]("geoclue", appauthor=False)


def fingerprint(*parts: object) -> str:
    """A short stable name for values whose `repr` is stable."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def revision_of(path: Path) -> str:
    """A name for the state of a local file or folder. Hashing gigabytes would take seconds."""
    files = sorted(file for file in path.iterdir() if file.is_file()) if path.is_dir() else [path]
    states = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"local-{fingerprint(str(path.resolve()), states)}"


def remembered(key: object, compute: Callable[[], Any]) -> Any:
    """A small JSON value that is slow to get, such as one that needs torch, computed once."""
    path = folder("cache") / "facts" / f"{fingerprint(key)}.json"
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    text = json.dumps(compute())
    with suppress(OSError), replacing(path) as draft:
        draft.write_text(text)
    return json.loads(text)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` only if the block finishes."""
    if path.exists() and not path.is_file():
        yield path  # A device or a pipe is written to, never replaced.
        return
    path = path.resolve()  # Keep a link, and replace what it points to.
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.stem}.{os.getpid()}.draft{path.suffix}")
    try:
        if path.exists():
            draft.touch(mode=path.stat().st_mode & 0o777 | 0o200)
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
