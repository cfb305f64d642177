"""What the cache folder holds. Only these patterns are ever cleared, whatever else is put there."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from geoclue import storage

_KEY = "[0-9a-f]" * 16


@dataclass(frozen=True)
class Part:
    name: str
    summary: str
    patterns: tuple[str, ...]

    def size(self) -> int:
        """In bytes."""
        files = (file for path in self._paths() for file in [path, *path.glob("**/*")])
        return sum(file.stat().st_size for file in files if file.is_file())

    def clear(self) -> int:
        """How many bytes that freed."""
        size = self.size()
        for path in self._paths():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        return size

    def _paths(self) -> list[Path]:
        return [path for pattern in self.patterns for path in storage.folder("cache").glob(pattern)]


PARTS = (
    Part(
        "photos",
        "embeddings of the photos that were read",
        (f"embeddings/photos-{_KEY}-*", f"albums/{_KEY}"),
    ),
    Part("texts", "embeddings of names, clues and descriptions", (f"embeddings/texts-{_KEY}*",)),
    Part("compiled", "models compiled for this processor", (f"compiled/{_KEY}-*",)),
    Part(
        "other",
        "small results, and the converted G³ model",
        (f"facts/{_KEY}.json", "releases/g3-*"),
    ),
)
