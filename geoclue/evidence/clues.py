"""How much a picture is like the clues about each country."""

from collections.abc import Mapping, Sequence

import numpy as np

from geoclue.atlas.places import Atlas
from geoclue.clues.books import ClueBook
from geoclue.evidence.contract import Evidence, EvidenceContext, Source
from geoclue.photos.photo import Photo

_NOTE = "the picture's likeness to clues"


class Clues(Source):
    def __init__(self, atlas: Atlas, books: Mapping[str, ClueBook]) -> None:
        self._country, self._books = atlas.country, books
        self.revision = "+".join(sorted(book.revision for book in books.values()))

    def read_many(self, photos: Sequence[Photo]) -> list[list[Evidence]]:
        views = np.concatenate([photo.embeddings for photo in photos])
        ends = np.cumsum([len(photo.embeddings) for photo in photos])[:-1]
        columns = [
            [
                Evidence(rows, self._country, _NOTE, name, 0.0)
                for rows in np.split(book.by_country(views), ends)
            ]
            for name, book in self._books.items()
        ]
        return list(map(list, zip(*columns, strict=True)))


def open_source(context: EvidenceContext) -> Source | None:
    """The fitted clues count whichever are shown, so `--clues` never changes an answer."""
    books = context.resources.counted_books(context.calibration)
    return Clues(context.atlas, books) if books else None
