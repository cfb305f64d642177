"""What an encoder plugin hands to the core. Nothing here loads weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from geoclue.photos.preprocessing import Preprocessing
from geoclue.storage import fingerprint

if TYPE_CHECKING:
    from torch.nn import Module

    from geoclue.encoding.bundle import Bundle


@dataclass(frozen=True)
class TextSide:
    """The half of an encoder that puts text in the same space as photos."""

    tower: Callable[[], Module]
    """Loads a module from token ids (batch, tokens) to vectors (batch, width)."""
    tokenize: Callable[[Sequence[str]], list[list[int]]]
    """Ids for each text, padded only if the tower needs a fixed length."""
    logit_scale: Callable[[], float]
    """What the model's training multiplied cosines by."""


@dataclass(frozen=True)
class Regions:
    """Squares of a view, four patches wide and two apart, that each get an embedding."""

    patches: int
    """Along a view's side."""
    width: int
    """Of each embedding."""

    @cached_property
    def boxes(self) -> list[tuple[float, float, float, float]]:
        side, starts = self.patches, range(0, self.patches - 3, 2)
        return [
            (x / side, y / side, (x + 4) / side, (y + 4) / side) for y in starts for x in starts
        ]

    def masks(self) -> list[list[bool]]:
        """For each region, which patches it holds, row by row."""
        middles = [(number + 0.5) / self.patches for number in range(self.patches)]
        return [
            [left < x < right and top < y < bottom for y in middles for x in middles]
            for left, top, right, bottom in self.boxes
        ]


@dataclass(frozen=True)
class Encoder:
    """A model as torch modules. The core compiles them, runs them and caches their output."""

    name: str
    revision: str
    """Changes whenever the weights do."""
    preprocessing: Preprocessing
    image_tower: Callable[[], Module]
    """Loads a module from normalised pixels (batch, 3, size, size) to vectors (batch, width)."""
    text: TextSide | None = None
    shipped: Path | None = None
    """A folder with files made for this encoder: scales, place embeddings, calibration."""
    width: int | None = None
    """For an image tower that appends other features, for training, to its embedding: how long
    the embedding is."""
    regions: Regions | None = None
    """For an image tower that ends its output with their embeddings, in which things are sought."""

    @property
    def key(self) -> str:
        """Names this model and its preprocessing in every cache and fitted file."""
        return fingerprint(self.revision, self.preprocessing)

    def key_of(self, side: str) -> str:
        """Names one tower's output, which appended features change though the embedding stays."""
        return fingerprint(self.key, self.width) if self.width and side == "image" else self.key

    @property
    def embedding_width(self) -> int | None:
        """How many of the image tower's first numbers are the embedding, if not all."""
        return self.regions.width if self.regions else self.width

    @cached_property
    def bundle(self) -> Bundle:
        from geoclue.encoding.bundle import Bundle  # Listing the plugins needs no numpy.

        return Bundle(self.shipped)
