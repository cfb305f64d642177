"""The album as evidence: first by likeness, and then by time."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from geoclue import Adjustment, Evidence, EvidenceContext, Floats, Photo, Shift, SoFar, Source
from geoclue_album import times
from geoclue_album.index import Index, content_of
from geoclue_album.likeness import Neighbours

_LEAST_SHARE = 0.05  # Below it, the album says nothing.


class Album(Source):
    def __init__(self, index: Index, context: EvidenceContext) -> None:
        self._index, self._atlas, self._encoder = index, context.atlas, context.encoder.key
        self._positions = np.stack([index.rows["lat"], index.rows["lon"]], axis=1)

    def read_many(self, photos: Sequence[Photo]) -> list[list[Adjustment]]:
        rows, found = self._index.rows, []
        likeness = self._index.likeness(np.stack([photo.vector for photo in photos]))
        for photo, own in zip(photos, likeness.T, strict=True):
            # A photo is no evidence for itself, under any name.
            contents = np.array([content_of(file.sha256) for file in photo.files], np.uint64)
            is_other = ~np.isin(rows["content"], contents)
            alike = partial(self._by_likeness, np.where(is_other, own, -np.inf))
            found.append([Adjustment(alike, order=2)] if is_other.any() else [])
            if anchors := times.anchors(photo.metadata, rows, is_other):
                found[-1].append(
                    Adjustment(partial(self._by_time, anchors), 3, trusts_metadata=True)
                )
        return found

    def neighbours(self, likeness: Floats, so_far: SoFar) -> tuple[Neighbours, Floats]:
        """With the belief so far."""
        belief, street = _belief(so_far), so_far.views.scene.street_share
        return Neighbours.of(likeness, self._positions, belief, street, self._atlas), belief

    def _by_likeness(self, likeness: Floats, so_far: SoFar) -> Shift | None:
        if so_far.views.scene.is_blank:  # All blank pictures are alike.
            return None
        neighbours, belief = self.neighbours(likeness, so_far)
        shares = neighbours.shares(self._encoder)
        if shares.sum() < _LEAST_SHARE:
            return None
        moved = np.tensordot(shares.astype(np.float32), neighbours.beliefs, 2)
        weights = np.log(1 - shares.sum() + moved / (belief + 1e-30))
        name = self._name(neighbours.numbers[int(shares.sum(axis=1).argmax())])
        return Shift(Evidence(weights, note=f"its likeness to your photo {name}"))

    def _by_time(self, anchors: list[times.Anchor], so_far: SoFar) -> Shift:
        expected, belief = _shares(so_far.background), _belief(so_far)
        weights = times.log_weights(anchors, self._index.rows, expected, belief, self._atlas)
        note = f"your photo {self._name(anchors[0].number)} was taken {anchors[0].gap}"
        return Shift(Evidence(weights, note=note))

    def _name(self, number: int) -> str:
        return str(self._index.rows["name"][number].decode(errors="ignore"))


def _belief(so_far: SoFar) -> Floats:
    return _shares(so_far.background + so_far.picture)


def _shares(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return np.asarray(weights / weights.sum())
