"""Fits one thing's detector: it starts from the thing's name, and a few dozen labels correct it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from geoclue.arrays import Floats, Ints

# Before any label, in log-odds for each deviation of the view's and of the best region's likeness.
_START, _START_BIAS = np.array([0.6, 1.2]), -4.5
# How far labels may move it: along the name, along each sibling's name, and in any direction.
_ALONG_NAME, _ALONG_SIBLINGS, _ANYWHERE, _BIAS = 1.0, 0.2, 5.0, 3.0
# Photos that are unlike the name count as lacking the thing, unlabelled and at half weight.
_UNLIKE, _UNLIKE_SHARE, _UNLIKE_WEIGHT = 150, 0.6, 0.5


@dataclass(frozen=True)
class Pool:
    """Unit embeddings, less their mean."""

    whole: Floats
    parts: Floats
    """By photo and region."""

    def scores(self, whole: Floats, part: Floats) -> tuple[Floats, Floats]:
        """By photo and direction."""
        flat = self.parts.reshape(-1, part.shape[1]) @ part.T.astype(np.float32)
        return self.whole @ whole.T, flat.reshape(len(self.whole), -1, len(part)).max(axis=1)


@dataclass(frozen=True)
class Fitted:
    whole: Floats
    part: Floats
    bias: float
    left_out: Floats
    """Each labelled photo's log-odds under a fit without it."""
    truth: Floats


def fit(
    pool: Pool, names: Floats, likeness: Floats, labels: Mapping[int, float], seed: int
) -> Fitted:
    """`names` has the thing's direction, then its siblings'; `likeness` the pool's two scores."""
    middle, spread = likeness.mean(axis=1), likeness.std(axis=1)
    order = np.argsort(_START / spread @ likeness)
    unlike = [n for n in order[: round(_UNLIKE_SHARE * len(order))] if n not in labels]
    rows = np.r_[list(labels), np.random.default_rng(seed).choice(unlike, _UNLIKE, False)]
    rows = rows.astype(int)
    targets = np.r_[list(labels.values()), np.zeros(_UNLIKE)]
    counts = np.r_[np.ones(len(labels)), np.full(_UNLIKE, _UNLIKE_WEIGHT)]
    reach = np.r_[_ALONG_NAME, np.full(len(names) - 1, _ALONG_SIBLINGS)]
    directions = reach[:, None] * names / spread[:, None, None]  # view or region, name, width
    start, start_bias = (
        (_START / spread)[:, None] * names[0],
        _START_BIAS - _START / spread @ middle,
    )
    weights, parts = start, pool.parts[rows]
    for _ in range(2):  # Which region holds the thing depends on the weights.
        best: Ints = (parts @ weights[1].astype(np.float32)).argmax(axis=1)
        seen = np.stack([pool.whole[rows], parts[np.arange(len(rows)), best]])
        along = seen @ directions.mT
        kernel = (along @ along.mT + _ANYWHERE**2 * seen @ seen.mT).sum(axis=0) + _BIAS**2
        before = np.einsum("knw,kw->n", seen, start) + start_bias
        pulls, left_out = _logistic(kernel, before, targets, counts)
        moved = (pulls @ along)[:, None] @ directions
        weights = start + moved[:, 0] + _ANYWHERE**2 * pulls @ seen
    bias = float(start_bias + _BIAS**2 * pulls.sum())
    return Fitted(weights[0], weights[1], bias, left_out[: len(labels)], targets[: len(labels)])


def _logistic(
    kernel: Floats, before: Floats, targets: Floats, counts: Floats
) -> tuple[Floats, Floats]:
    """By Newton's method: how hard each example pulls, and its log-odds if it were left out."""
    odds = np.zeros(len(before))
    for _ in range(7):
        chances = 1 / (1 + np.exp(-odds))
        curvature = np.maximum(counts * chances * (1 - chances), 1e-6)
        aims = odds + counts * (targets - chances) / curvature
        inverse = np.linalg.inv(kernel + np.diag(1 / curvature))
        pulls = inverse @ (aims - before)
        odds = before + kernel @ pulls
    return pulls, aims - pulls / inverse.diagonal()
