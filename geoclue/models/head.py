"""A trained classifier as plain arrays, so that using one needs no torch."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geoclue.arrays import Floats, Mask, unit

_BY_CLASS = ("weight", "bias", "from_clues", "linear", "pairs")


@dataclass(frozen=True)
class Head:
    """A linear classifier with G³'s attention to any clues. Older models add a quadratic part.

    A matrix that is narrower than its input reads only the first columns.
    """

    weight: Floats  # (countries, joined inputs)
    bias: Floats
    attention: Floats  # (clues, last input)
    attention_bias: Floats
    from_clues: Floats  # (countries, clues)
    mean: Floats | None = None  # Of the joined inputs in training.
    deviation: Floats | None = None
    linear: Floats | None = None  # (countries, joined inputs), on the standardised direction
    basis: Floats | None = None  # (joined inputs, directions)
    pairs: Floats | None = None  # (countries, directions, directions)

    def forward(self, inputs: Sequence[Floats]) -> tuple[Floats, Floats]:
        """The logits of the countries and of the clues, with a row for each view."""
        features = np.hstack(inputs)
        attention = (
            inputs[-1][:, : self.attention.shape[1]] @ self.attention.T + self.attention_bias
        )
        scores = np.tanh(np.maximum(attention, 0) / 2) / 2  # The sigmoid of the ReLU, less a half.
        logits = features[:, : self.weight.shape[1]] @ self.weight.T + self.bias
        logits += scores @ self.from_clues.T
        if not (self.linear is None or self.pairs is None or self.basis is None):
            direction = unit((features - self.mean) / self.deviation)
            main = unit(direction @ self.basis)
            logits += direction @ self.linear.T + ((main @ self.pairs) * main).sum(axis=2).T
        return logits, attention

    def distance(self, inputs: Sequence[Floats]) -> Floats | None:
        """Each view's from the training photos, whose own is about 1."""
        if self.mean is None or self.deviation is None:
            return None
        # A channel that hardly varied in training must not decide it alone.
        steps = np.clip((np.hstack(inputs) - self.mean) / self.deviation, -6, 6)
        return np.asarray(np.sqrt(np.square(steps).mean(axis=1)))

    def scaled(self, factor: float) -> Head:
        """With every country's logit multiplied."""
        return self._changed(lambda array: array * np.float32(factor))

    def of_classes(self, kept: Mask) -> Head:
        return self._changed(lambda array: array[kept])

    def tensors(self) -> dict[str, Floats]:
        arrays = vars(self).items()
        return {name: np.ascontiguousarray(a, np.float32) for name, a in arrays if a is not None}

    def digest(self) -> str:
        return "".join(f"{zlib.crc32(array.tobytes()):x}" for array in self.tensors().values())

    def _changed(self, change: Any) -> Head:
        return replace(self, **{n: change(a) for n, a in self.tensors().items() if n in _BY_CLASS})
