"""Reads one line of writing, and names its script."""

import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image

from geoclue.arrays import Floats, softmax
from geoclue.writing import networks
from geoclue.writing.networks import RECOGNISER
from geoclue.writing.scripts import OWN_SCRIPTS
from geoclue.writing.shapes import Strip

_HEIGHT, _WIDEST = 48, 1280
_SURE_OF_SCRIPT, _SURE_OF_WORD, _SURE_OF_ACCENT = 0.9, 0.85, 0.7
UNREAD = "\N{HORIZONTAL ELLIPSIS}"


@dataclass(frozen=True)
class Recognised:
    text: str
    """Without doubtful words, and empty for a script that the network cannot read."""
    script: str | None
    guess: str = ""
    """All that the network saw, however doubtful."""


def level(picture: Image.Image, strip: Strip) -> Image.Image:
    """The line at the network's height."""
    width = int(np.clip(_HEIGHT * strip.length / strip.height, 32, _WIDEST)) // 8 * 8
    return strip.cut(picture, (width, _HEIGHT))


def run(line: Image.Image) -> tuple[Floats, Floats]:
    """For each step along the line, the chance of each character, and the network's features."""
    chances, shapes, context = RECOGNISER.run(line)
    return chances, np.hstack([shapes[:, 0].T, context])


def recognise(line: Image.Image) -> Recognised:
    chances, features = run(line)
    best = chances.argmax(axis=1)
    steps = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))
    letters = [(_alphabet()[best[step]], float(chances[step, best[step]])) for step in steps]
    likely, guess = (
        softmax(networks.scores("scripts", features).mean(axis=0)),
        "".join(c for c, _ in letters),
    )
    names: list[str] = networks.head("scripts")["names"].tolist()
    script = names[likely.argmax()] if likely.max() >= _SURE_OF_SCRIPT else None
    if sum(likely[names.index(own)] for own in OWN_SCRIPTS) < 0.5:
        return Recognised("", script, guess)
    words: list[list[tuple[str, float]]] = [[]]
    for letter in letters:
        words.append([]) if letter[0].isspace() else words[-1].append(letter)
    text = " ".join(map(_if_sure, filter(None, words)))
    if not any(map(str.isalnum, text)):
        return Recognised("", None, guess)
    return Recognised(
        text, "cjk" if any(c > "\u3040" and c.isalpha() for c in text) else "latin", guess
    )


def _if_sure(word: list[tuple[str, float]]) -> str:
    if np.mean([chance for _, chance in word]) < _SURE_OF_WORD:
        return UNREAD
    # A speck above a letter must not name a language.
    return "".join(
        letter if chance >= _SURE_OF_ACCENT or letter.isascii() else _plain(letter)
        for letter, chance in word
    )


def _plain(letter: str) -> str:
    base = unicodedata.normalize("NFD", letter)[0]
    return base if base.isascii() else UNREAD


@cache
def _alphabet() -> list[str]:
    listed = RECOGNISER.session.get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.rstrip("\n").split("\n"), " "]
