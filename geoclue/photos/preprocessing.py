"""What an encoder states of its input. Plugins import this, so it needs no other library."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Preprocessing:
    """How a photo becomes the square that an image tower expects."""

    size: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    resample: Literal["bilinear", "bicubic"]
    short_side: int | None = None
    """Scale the shorter side to this and crop the centre. None squashes the whole photo."""

    @property
    def least_side(self) -> int:
        """To decode at. The margin leaves the last step to the model's filter, as in training."""
        return (self.short_side or self.size) * 3 // 2
