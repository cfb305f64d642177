"""Runs a tower on the CPU, compiling it on first use."""

from __future__ import annotations

import json
import platform
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from geoclue import storage
from geoclue.arrays import Floats
from geoclue.encoding import sessions
from geoclue.encoding.encoder import Encoder
from geoclue.errors import ModelError

if TYPE_CHECKING:
    from geoclue.encoding.towers import Side

# Raise this when the compiler would make a different graph.
RECIPE = 1
_MANIFEST = "manifest.json"


class CompiledTower:
    """A tower under onnxruntime. `samples` gives real inputs to check a new compilation on."""

    batch_size = 1

    def __init__(
        self, encoder: Encoder, side: Side, samples: Callable[[], Sequence[NDArray[Any]]]
    ) -> None:
        # The optimised graph and its check hold only for this kind of processor and runtime.
        features = np.show_config(mode="dicts")["SIMD Extensions"].get("found")
        machine = storage.fingerprint(platform.machine(), features, sessions.RUNTIME_VERSION)
        self.folder = (
            storage.folder("cache")
            / "compiled"
            / f"{encoder.key_of(side)}-{side}-{RECIPE}-{machine}"
        )
        manifest = _read_manifest(self.folder) or self._compile(encoder, side, samples)
        self.precision = f"{manifest['precision']}-{RECIPE}"
        self._sessions: dict[bool, sessions.Session] = {}
        self._opening = Lock()

    def embed(self, inputs: Sequence[NDArray[Any]], alone: bool) -> Floats:
        """One call `alone` uses every core; calls side by side are faster with one core each."""
        with self._opening:
            if alone not in self._sessions:
                self._sessions[alone] = self._open(alone)
        return np.stack([sessions.run(self._sessions[alone], one) for one in inputs])

    def _open(self, alone: bool) -> sessions.Session:
        try:
            return sessions.open_compiled(self.folder, alone)
        except Exception as error:  # onnxruntime's errors share no base class.
            (self.folder / _MANIFEST).unlink(missing_ok=True)
            raise ModelError("The compiled model was damaged; run the command again.") from error

    def _compile(
        self, encoder: Encoder, side: Side, samples: Callable[[], Sequence[NDArray[Any]]]
    ) -> dict[str, Any]:
        from filelock import FileLock

        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder.with_suffix(".lock")):
            if manifest := _read_manifest(self.folder):  # Another run held the lock first.
                return manifest
            from geoclue.encoding.compiler import compile_tower

            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir()
            manifest = compile_tower(encoder, side, samples(), self.folder)
            manifest["sizes"] = {file.name: file.stat().st_size for file in self.folder.iterdir()}
            # The manifest appears last and at once, so no run sees a half-written model.
            with storage.replacing(self.folder / _MANIFEST) as draft:
                draft.write_text(json.dumps(manifest))
            return manifest


def _read_manifest(folder: Path) -> dict[str, Any] | None:
    """The record of a finished compilation whose files are all still whole."""
    try:
        manifest: dict[str, Any] = json.loads((folder / _MANIFEST).read_bytes())
        sizes = {name: (folder / name).stat().st_size for name in manifest["sizes"]}
    except (OSError, ValueError, KeyError):
        return None
    return manifest if sizes == manifest["sizes"] else None
