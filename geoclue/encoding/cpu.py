"""Runs a tower on the CPU, compiling it on first use."""

import json
import platform
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from geoclue import progress, storage
from geoclue.arrays import Floats
from geoclue.encoding import sessions
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.loading import LOADING
from geoclue.errors import ModelError
from geoclue.threads import helpers

if TYPE_CHECKING:
    from geoclue.encoding.towers import Side

# Raise this when the compiler would make a different graph.
RECIPE = 2
_MANIFEST = "manifest.json"


class CpuRunner:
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
        self._source = encoder, side, samples
        self._manifest = _read_manifest(self.folder) or self._compile(damaged=None)
        self.precision = f"{self._manifest['precision']}-{RECIPE}"
        self._sessions: dict[bool, sessions.Session] = {}
        self._opening = Lock()

    def embed(self, inputs: Sequence[NDArray[Any]], alone: bool) -> Floats:
        """One call `alone` uses every core; calls side by side are faster with one core each."""
        with self._opening:
            if alone not in self._sessions:
                self._sessions[alone] = self._open(alone)
        return np.stack([sessions.run(self._sessions[alone], one) for one in inputs])

    def _open(self, alone: bool) -> sessions.Session:
        if (session := self._open_if_whole(alone)) is None:
            progress.notice("The compiled model is damaged, and is compiled again.")
            self._manifest = self._compile(damaged=self._manifest)
            session = self._open_if_whole(alone)
        if session is None:
            raise ModelError(f"The model in {self.folder} is damaged again; check that disk.")
        return session

    def _open_if_whole(self, alone: bool) -> sessions.Session | None:
        """Damaged weights run without an error. Opening keeps one core busy, so another checks."""
        digests, folder = self._manifest["digests"], self.folder
        try:
            if storage.digest_of(folder / sessions.GRAPH) != digests[sessions.GRAPH]:
                return None
            with helpers(1) as aside:
                found = aside.submit(
                    lambda: {name: storage.digest_of(folder / name) for name in digests}
                )
                session = sessions.open_compiled(folder, alone)
            return session if found.result() == digests else None
        except Exception:  # onnxruntime's errors share no base class.
            return None

    def _compile(self, damaged: dict[str, Any] | None) -> dict[str, Any]:
        from filelock import FileLock

        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with LOADING, FileLock(self.folder.with_suffix(".lock")):
            manifest = _read_manifest(self.folder)
            if manifest and manifest != damaged:  # Another run held the lock first.
                return manifest
            from geoclue.encoding.compiler import compile_tower

            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir()
            encoder, side, samples = self._source
            manifest = compile_tower(encoder, side, samples(), self.folder)
            manifest["digests"] = {
                file.name: storage.digest_of(file) for file in self.folder.iterdir()
            }
            manifest["made"] = time.time()
            # The manifest appears last and at once, so no run sees a half-written model.
            with storage.replacing(self.folder / _MANIFEST) as draft:
                draft.write_text(json.dumps(manifest))
            return manifest


def _read_manifest(folder: Path) -> dict[str, Any] | None:
    """The record of a finished compilation."""
    try:
        manifest = dict(json.loads((folder / _MANIFEST).read_bytes()))
    except OSError, ValueError, TypeError:
        return None
    return manifest if {"precision", "digests"} <= set(manifest) else None
