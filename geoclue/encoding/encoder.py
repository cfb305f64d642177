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

    @property
    def key(self) -> str:
        """Names this model and its preprocessing in every cache and fitted file."""
        return fingerprint(self.revision, self.preprocessing)

    def key_of(self, side: str) -> str:
        """Names one tower's output, which appended features change though the embedding stays."""
        return fingerprint(self.key, self.width) if self.width and side == "image" else self.key

    @cached_property
    def bundle(self) -> Bundle:
        from geoclue.encoding.bundle import Bundle  # Listing the plugins needs no numpy.

        return Bundle(self.shipped)
