"""Lines of writing as runs of words, and the words as evidence cites them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geoclue import Evidence, Floats, Line, Writing

ADDRESS = re.compile(
    r"(?:[\w.+…-]+@)?(?:[\w#-]+(?=\.)|(?<!\S))(?:\.[\w#-]+)*?(\.[A-Za-z]{2,})(?![\w.-]*\w)(?:/\S*)?"
)
_BREAK = re.compile(r"[,;|•·/()]|\s[-–—]\s")
_JOINERS = "-'’"
_MOST_WORDS, _MOST_CITED = 200, 4


@dataclass(frozen=True)
class Passage:
    """A line, or the part of one between two commas."""

    line: Line
    text: str
    words: list[str]

    def is_followed_by(self, other: Passage) -> bool:
        """Whether the other is the next line of the same sign."""
        (left, top, right, bottom), below = self.line.box, other.line.box
        height, other_height = bottom - top, below[3] - below[1]
        taller = max(height, other_height)
        if self.line.frame != other.line.frame or min(height, other_height) <= 0.3 * taller:
            return False
        is_under = below[0] < right and left < below[2] and -height / 2 < below[1] - bottom < taller
        return is_under or (abs(below[1] - top) < taller / 2 and abs(below[0] - right) < taller)


def passages_of(lines: Sequence[Line]) -> list[Passage]:
    found, left = [], _MOST_WORDS
    for line in lines:
        plain = ADDRESS.sub(lambda one: " " if is_address(one) else one[0], line.text)
        for text in _BREAK.split(unicodedata.normalize("NFC", plain)):
            # Python's \w leaves out the vowel marks of Indian scripts and of Thai.
            spaced = (
                c if c in _JOINERS or unicodedata.category(c)[0] in "LM" else " " for c in text
            )
            stripped = (word.strip(_JOINERS) for word in "".join(spaced).split())
            if words := [word for word in stripped if word][:left]:
                found.append(Passage(line, text.strip(), words))
                left -= len(words)
    return found


def is_address(found: re.Match[str]) -> bool:
    """ "St.Ma" and "Co.No" are abbreviations: a short address is in lower case."""
    return found[1].islower() or (found[1].isupper() and len(found[0]) > 7)


def is_typed(line: Line) -> bool:
    """A user's own words come without a script. They were chosen, and are not misread."""
    return line.script is None and bool(line.text)


def script_of(text: str) -> str:
    """That of its first letter."""
    first = next((letter for letter in text if letter.isalpha()), "a")
    return unicodedata.name(first, "?").split()[0].lower().replace("katakana-hiragana", "katakana")


def cite(line: Line, text: str, understood: str) -> Writing:
    return Writing(text, line.box, line.script or script_of(text), understood, line.frame)


def evidence(
    column: str, values: Floats, by: NDArray[np.integer] | None, note: str, cited: Iterable[Writing]
) -> Evidence:
    distinct = {(one.text.casefold(), one.understood): one for one in cited}
    shown = list(distinct.values())[:_MOST_CITED]
    return Evidence(values.astype(np.float32), by, note, column, 1.0, shown)


def either(names: Iterable[str], plural: str) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) <= 3:
        return " or ".join(distinct)
    return f"{distinct[0]} or {len(distinct) - 1} other {plural}"
