"""Whether the writing in a photo may name a claimed place. In doubt, it does."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from geoclue.atlas.names import Named, find_places
from geoclue.atlas.spelling import fold
from geoclue.photos.photo import Line

_LEGIBLE = 0.03  # Of the picture's height. An encoder may read what the text reader could not.
_ALIKE = 0.7
_MOST_WORDS, _LEAST_LETTERS = 3, 3  # Of a name.


def may_name(writing: Sequence[Line], places: Sequence[Named]) -> bool:
    """By any of their names, a misspelling, or the name of another place in their country."""
    for line in writing:
        is_read = line.script == "latin" and line.text == line.guess
        if line.may_be_overlay or (not is_read and line.box[3] - line.box[1] >= _LEGIBLE):
            return True
    text = fold(" ".join(line.guess or line.text for line in writing))
    letters, words = "".join(filter(str.isalpha, text)), text.replace("#", " ").split()
    for name in ("".join(fold(place.name).split()) for place in places):
        pieces = (letters[at : at + len(name)] for at in range(len(letters)))
        if any(SequenceMatcher(None, name, piece).ratio() >= _ALIKE for piece in pieces):
            return True
    phrases = {
        " ".join(words[at : at + count + 1])
        for at in range(len(words))
        for count in range(_MOST_WORDS)
    }
    found = (one for own in phrases if len(own) >= _LEAST_LETTERS for one in find_places(own)[:2])
    return any(one in places or one.country == places[0].country is not None for one in found)
