"""Array types and the few numeric helpers that every layer shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def read_only(values: Floats) -> Floats:
    view = values.view()
    view.flags.writeable = False
    return view


def softmax(log_weights: Floats) -> Floats:
    """Turn the last axis into probabilities."""
    weights: Floats = log_weights - log_weights.max(axis=-1, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def totals(by: Ints, values: Floats, least_length: int = 0) -> Floats:
    """The sum of the values that have each number in `by`."""
    return np.bincount(by, values, least_length).astype(float, copy=False)


def largest(values: Floats, count: int) -> Ints:
    """Indices of the `count` largest values, largest first."""
    if count >= len(values):
        return np.argsort(-values, kind="stable")
    chosen = np.sort(np.argpartition(values, -count)[-count:])
    return chosen[np.argsort(-values[chosen], kind="stable")]


class Grouping:
    """`totals` for many sets of values with the same groups, in half the time."""

    def __init__(self, by: Ints, length: int) -> None:
        self._order = np.argsort(by.astype(np.min_scalar_type(length)), kind="stable")
        sizes = np.bincount(by, minlength=length)
        self._held, self._length = np.flatnonzero(sizes), length
        self._starts = (np.cumsum(sizes) - sizes)[self._held]

    def add_up(self, values: Floats) -> Floats:
        sums = np.zeros(self._length)
        sums[self._held] = np.add.reduceat(values.take(self._order, mode="wrap"), self._starts)
        return sums
