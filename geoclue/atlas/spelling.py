"""One spelling for the many ways in which people type a name."""

import re
import unicodedata

# Letters that Unicode does not split into a base and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h"}
    | {"&": " and "}
    | dict.fromkeys("'’‘ʻʼ`.", "")
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_SEPARATORS = re.compile(r"[\s\-–—_,/()\"“”]+")


def fold(name: str) -> str:
    """Lower case, without accents, punctuation or a leading "the"."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", name.casefold()))
    words = _SEPARATORS.sub(" ", bare.translate(_PLAIN_LETTERS)).split()
    return " ".join(
        "saint" if word == "st" and len(words) > 1 else word for word in words
    ).removeprefix("the ")
