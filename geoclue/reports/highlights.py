"""Finds where in a photo each clue matches best."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from geoclue.arrays import Floats, unit
from geoclue.clues.clue import ShownClue
from geoclue.encoding.texts import embed_texts
from geoclue.observation import Observer
from geoclue.photos.crops import Box, part
from geoclue.photos.views import to_square

_WINDOWS: list[Box] = [
    (x, y, x + 0.4, y + 0.4) for y in (0, 0.2, 0.4, 0.6) for x in (0, 0.2, 0.4, 0.6)
]


def where_clues_match(
    observer: Observer, picture: Image.Image, clues: Sequence[ShownClue]
) -> list[Box]:
    """The window of the picture that is most like each clue."""
    embedder = observer.embedder
    assert embedder is not None

    def vector_of(clue: ShownClue) -> Floats:
        for book in observer.books or ():
            for row, vector in zip(*(book.about(clue.favours) or ((), ())), strict=True):
                if book.clue_set.clues[row].text == clue.text:
                    return np.asarray(vector)
        return np.asarray(embed_texts(embedder, [clue.text])[0])  # A trained model's own clue.

    squares = [to_square(part(picture, box), embedder.encoder.preprocessing) for box in _WINDOWS]
    windows = embedder.runner("image", len(squares)).embed(squares, alone=True)
    likeness = np.stack(list(map(vector_of, clues))) @ unit(windows[:, : embedder.encoder.width]).T
    return [_WINDOWS[number] for number in likeness.argmax(axis=1)]
