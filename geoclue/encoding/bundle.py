"""The files that ship with an encoder, and the manifest that says which there must be."""

import json
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from geoclue import storage
from geoclue.errors import ModelError

MANIFEST = "manifest.json"
_STAMP = "setup"


@dataclass(frozen=True)
class Bundle:
    """Every shipped file is read here. A folder without a manifest ships whatever it holds."""

    folder: Path | None

    def path(self, name: str) -> Path | None:
        """None if the encoder ships no such file."""
        return self.folder / name if self.folder and name in self._names else None

    def arrays(self, name: str, made_for: str | None = None) -> dict[str, Any] | None:
        """None also if they were made for something else, such as another atlas."""
        if (path := self.path(name)) is None:
            return None
        try:
            with np.load(path) as file:
                return dict(file) if made_for is None or file[_STAMP] == made_for else None
        except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile) as error:
            raise _broken(path, "is damaged") from error

    def write(self, name: str, arrays: dict[str, Any], made_for: str | None = None) -> None:
        assert self.folder is not None
        with storage.replacing(self.folder / name) as draft:
            np.savez(draft, **arrays, **({_STAMP: made_for} if made_for else {}))  # type: ignore[arg-type]
        self.enter(name)

    def enter(self, name: str) -> None:
        """List a file of the folder in the manifest."""
        assert self.folder is not None
        self._names.add(name)
        with storage.replacing(self.folder / MANIFEST) as draft:
            draft.write_text(json.dumps({"files": sorted(self._names)}, indent=1) + "\n")

    @cached_property
    def _names(self) -> set[str]:
        if self.folder is None:
            return set()
        if not (manifest := self.folder / MANIFEST).exists():
            return {path.name for path in self.folder.glob("*") if path.suffix != ".md"}
        try:
            names = set(json.loads(manifest.read_bytes())["files"])
        except (ValueError, KeyError, TypeError) as error:
            raise _broken(manifest, "is damaged") from error
        for name in sorted(names):
            if not (self.folder / name).is_file():
                raise _broken(self.folder / name, "is missing")
        return names


def _broken(path: Path, problem: str) -> ModelError:
    return ModelError(f"{path} {problem}. It comes with the encoder; install geoclue again.")
