"""Finds where in a photo each clue matches best."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from geoclue.arrays import Floats, unit
from geoclue.clues.clue import ShownClue
from geoclue.encoding.texts import embed_texts
from geoclue.locating.engine import Engine
from geoclue.photos.crops import Box, part
from geoclue.photos.views import to_square

_WINDOWS: list[Box] = [
    (x, y, x + 0.4, y + 0.4) for y in (0, 0.2, 0.4, 0.6) for x in (0, 0.2, 0.4, 0.6)
]


def where_clues_match(
    engine: Engine, picture: Image.Image, clues: Sequence[ShownClue]
) -> list[Box]:
    """The window of the picture that is most like each clue."""
    encoder = engine.towers.encoder
    squares = [to_square(part(picture, box), encoder.preprocessing) for box in _WINDOWS]
    windows = engine.towers.tower("image", len(squares)).embed(squares, alone=True)
    vectors = np.stack([_vector_of(clue, engine) for clue in clues])
    return [_WINDOWS[n] for n in (vectors @ unit(windows[:, : encoder.width]).T).argmax(axis=1)]


def _vector_of(clue: ShownClue, engine: Engine) -> Floats:
    for book in map(engine.book, engine.clue_sources):
        for row, vector in zip(*(book.about(clue.favours) or ((), ())), strict=True):
            if book.clue_set.clues[row].text == clue.text:
                return np.asarray(vector)
    return np.asarray(embed_texts(engine.towers, [clue.text])[0])  # A trained model's own clue.
