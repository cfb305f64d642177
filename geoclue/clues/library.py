"""The clue sets that a user has imported. They are data, not cache: nothing else deletes them."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from geoclue import storage
from geoclue.clues.clue import ClueSet
from geoclue.errors import DataError, UsageError

FORMAT = 1
_NAME = re.compile(r"\w[\w-]{0,63}")


def folder() -> Path:
    return storage.folder("data") / "clues"


def names() -> list[str]:
    return sorted(path.stem for path in folder().glob("[!.]*.json"))


def path_of(name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise UsageError(f"A clue set's name takes letters, digits, - and _, so not {name!r}.")
    return folder() / f"{name.lower()}.json"


def has(name: str) -> bool:
    return name.lower() in names()


def load(name: str) -> ClueSet:
    path = path_of(name)
    try:
        return from_json(path.read_bytes())
    except (ValueError, TypeError, KeyError, OSError, RecursionError) as error:
        raise DataError(
            f"The clue set {name} cannot be read ({path}: {error}). Restore that file, or run "
            f"`geoclue clues remove {name}` and import it again."
        ) from error


def save(clue_set: ClueSet) -> None:
    with storage.replacing(path_of(clue_set.name), is_result=True) as draft:
        draft.write_text(to_json(clue_set))


def remove(name: str) -> None:
    if not has(name):
        imported = ", ".join(names()) or "none"
        raise UsageError(f"No imported clue set is named {name!r}. Imported: {imported}.")
    path_of(name).unlink()


def to_json(clue_set: ClueSet) -> str:
    return json.dumps({"format": FORMAT} | asdict(clue_set))


def from_json(text: bytes) -> ClueSet:
    stored: dict[str, Any] = json.loads(text)
    if stored["format"] != FORMAT:
        raise ValueError(f"format {stored['format']} needs a newer geoclue")
    return ClueSet.from_record(stored)
