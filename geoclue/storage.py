"""Where geoclue keeps its files, and how it writes them."""

import hashlib
import json
import mmap
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import platformdirs
import xxhash

from geoclue.errors import ResultKeptError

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


def own_cache(name: str) -> Path:
    """A folder in the cache that no other account can read."""
    (path := folder("cache") / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def fingerprint(*parts: object) -> str:
    """A short stable name for values whose `repr` is stable."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def revision_of(path: Path) -> str:
    """A name for the state of a local file or folder. Hashing gigabytes would take seconds."""
    files = sorted(file for file in path.iterdir() if file.is_file()) if path.is_dir() else [path]
    states = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"local-{fingerprint(str(path.resolve()), states)}"


def digest_of(path: Path) -> str:
    """To notice damage. This hash keeps up with memory, which SHA-256 does not."""
    if not path.stat().st_size:
        return ""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return xxhash.xxh3_64_hexdigest(data)


def path_in(value: str) -> Path | None:
    """The file or folder that an option names, as in FILE, area:FILE or area:FILE@70%."""
    for text in (value, value.partition(":")[2].strip()):
        for name in filter(None, (text, text.rpartition("@")[0].strip())):
            if os.path.exists(path := os.path.expanduser(name)):  # noqa: PTH110, PTH111 (no errors)
                return Path(path)
    return None


def without_folders(value: str) -> str:
    """An option's value for something that is handed on: folders tell of the author's machine."""
    if (path := path_in(value)) is None:
        return value
    kind = "" if Path(value).exists() else "".join(re.findall(r"^\s*([\w-]{2,}:)", value))
    share = "".join(re.findall(r"@[\d\s.,]+%\s*$", value))
    return f"{kind}{path.name or path.resolve().name}{share}"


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
def replacing(path: Path, is_result: bool = False) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` only if the block finishes.

    A finished result that cannot take that place is kept under another name, which the error gives.
    """
    if path.exists() and not path.is_file():
        yield path  # A device or a pipe is written to, never replaced.
        return
    path = path.resolve()  # Keep a link, and replace what it points to.
    path.parent.mkdir(parents=True, exist_ok=True)
    mark = os.urandom(4).hex()
    draft = path.with_name(f".{path.stem}.{mark}.draft{path.suffix}")
    try:
        if path.exists():
            draft.touch(mode=path.stat().st_mode & 0o777 | 0o200)
        yield draft
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    try:
        draft.replace(path)
    except OSError as error:
        if not is_result:
            draft.unlink(missing_ok=True)
            raise
        with suppress(OSError):
            draft = draft.rename(path.with_name(f"{path.stem}-new-{mark}{path.suffix}"))
        raise ResultKeptError(
            f"{path} could not be replaced ({error.strerror}); is it open in another program? "
            f"The results are in {draft}"
        ) from error
