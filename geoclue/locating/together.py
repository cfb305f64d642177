"""Judges several views of one spot as one, without counting the same evidence twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geoclue.arrays import Floats
from geoclue.encoding.photos import EmbeddedPhoto
from geoclue.errors import Failure
from geoclue.locating.evidence import Evidence, PhotoEvidence

Seen = Sequence[EmbeddedPhoto]
"""One file by the locator's encoder, then by each encoder of its trained model."""

MOST_FILES = 100
# In cosines: above the first, two views begin to repeat each other; at the second they are one.
_ALIKE, _SAME = 0.9, 0.98


@dataclass(frozen=True)
class Blend:
    """How much each view counts."""

    shares: Floats
    gain: float
    """How many independent views they are worth."""

    @classmethod
    def of(cls, views: Floats, evidence: Sequence[PhotoEvidence], overlap: float) -> "Blend":
        """`overlap` is the part of their evidence that different views of one spot share."""
        if len(views) == 1:
            return cls(np.ones(1, np.float32), 1.0)
        repeats = np.clip((views @ views.T - _ALIKE) / (_SAME - _ALIKE), 0, 1).sum(axis=1)
        shows = np.array([not one.is_blank for one in evidence])
        counts = (shows if shows.any() else ~shows) / repeats
        distinct = max(float(counts.sum()), 1)
        return cls(counts / counts.sum(), distinct / (1 + (distinct - 1) * overlap))

    def combine(self, evidence: Sequence[PhotoEvidence]) -> PhotoEvidence:
        if len(evidence) == 1:
            return evidence[0]
        items = [
            Evidence(own[0].name, self.gain * (self.shares @ [e.values for e in own]), own[0].by)
            for own in zip(*(one.items for one in evidence), strict=True)
        ]
        return PhotoEvidence(
            self.shares @ [one.scenes for one in evidence],
            items,
            float(self.shares @ [one.likeness_to_scene for one in evidence]),
            float(self.shares @ [one.likeness_to_close_up for one in evidence]),
        )


def by_spot(
    embedded: Iterator[Seen | Failure], sizes: Sequence[int], together: bool
) -> Iterator[tuple[int, Seen | Failure]]:
    """Each spot's number, with its failures and then with the rest of its files as one."""
    read: list[Seen] = []
    spots = ((number, n == size - 1) for number, size in enumerate(sizes) for n in range(size))
    for (number, is_last), seen in zip(spots, embedded, strict=True):
        if isinstance(seen, Failure):
            yield number, seen
        else:
            read.append(seen)
        if is_last and read:
            yield number, merged(read) if together else read[0]
            read = []


def merged(files: Sequence[Seen]) -> Seen:
    """Several files as one, under the name of the first."""
    return [_merged(photos) for photos in zip(*files, strict=True)]


def _merged(photos: Sequence[EmbeddedPhoto]) -> EmbeddedPhoto:
    tagged = (photo.metadata for photo in photos if photo.metadata.lat is not None)
    return EmbeddedPhoto(
        file=photos[0].file,
        features=np.concatenate([photo.features for photo in photos]),
        width=photos[0].width,
        kind=photos[0].kind if len(photos) == 1 else "photos",
        left_out=sorted({what for photo in photos for what in photo.left_out}),
        has_overlay=any(photo.has_overlay for photo in photos),
        metadata=next(tagged, photos[0].metadata),
        files=[photo.file for photo in photos],
    )
