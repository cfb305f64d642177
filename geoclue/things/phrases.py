"""Finds the things of the vocabulary that a sentence speaks of."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import product

from geoclue.atlas.spelling import fold
from geoclue.things.vocabulary import vocabulary

_CLAUSE_END = re.compile(r"[;:.!?()]|,(?= (?:and|but|while|which|whereas)\b)|\b(?:but|while)\b")
_IGNORED = set(
    """a an the and or of in on at by to from with along beside near is are has have some many lots
    lot very its their there i see can you will be it that these those often usually number licence
    license coloured colored""".split()
)
_SAME = {
    "curb": "kerb", "kerbstone": "kerb", "center": "centre", "gray": "grey", "wood": "wooden",
    "timber": "wooden", "sidewalk": "pavement", "color": "colour", "colorful": "colourful",
    "roadline": "line", "marking": "line", "cacti": "cactus", "leaves": "leaf", "rooves": "roof",
    "tile": "tiled", "dash": "dashed", "stripe": "striped", "antennae": "antenna", "buses": "bus",
}  # fmt: skip
_WORDS_BETWEEN = 1  # "Wooden electricity poles" are wooden poles.


@dataclass(frozen=True)
class Spoken:
    things: list[tuple[str, ...]]
    """For each mention, the things that it may mean."""
    other_words: list[str]


def things_in(text: str) -> Spoken:
    """The longest wording counts, in any order of its words: a red wooden house is one thing."""
    things, other_words = list[tuple[str, ...]](), list[str]()
    for words in map(_words, _CLAUSE_END.split(text)):
        at, meanings, used = defaultdict(list), defaultdict(list), set[int]()
        in_order = set[frozenset[int]]()
        for number, word in enumerate(words):
            at[word].append(number)
        for wording, name in (one for word in list(at) for one in _wordings().get(word, ())):
            for found in product(*(at[word][:3] for word in wording)):
                if max(found) - min(found) < len(found) + _WORDS_BETWEEN:
                    meanings[frozenset(found)].append(name)
                    in_order |= {frozenset(found)} if found[-1] == max(found) else set()
        for found_at in sorted(
            meanings, key=lambda own: (-len(own), own not in in_order, max(own) - min(own))
        ):
            if not found_at <= used:
                used |= found_at
                things.append(_meant(meanings[found_at], {words[n] for n in found_at}))
        other_words += [word for number, word in enumerate(words) if number not in used]
    return Spoken(list(dict.fromkeys(things)), other_words)


def _meant(names: list[str], words: set[str]) -> tuple[str, ...]:
    """A thing's own name means nothing else."""
    return tuple(dict.fromkeys([name for name in names if set(_words(name)) == words] or names))


def _words(text: str) -> list[str]:
    words = (word for word in re.findall(r"\w+", fold(text)) if word not in _IGNORED)
    return [_SAME.get(word) or _SAME.get(_singular(word), _singular(word)) for word in words]


def _singular(word: str) -> str:
    if len(word) < 4 or word.endswith(("ss", "us")):
        return word
    return re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|s$", "", re.sub(r"ies$", "y", word))


@cache
def _wordings() -> dict[str, list[tuple[tuple[str, ...], str]]]:
    """By their first word."""
    found = defaultdict(list)
    for thing in vocabulary().values():
        for words in dict.fromkeys(tuple(dict.fromkeys(_words(one))) for one in thing.wordings):
            found[words[0]].append((words, thing.name))
    return dict(found)
