"""Free text on the landscape, matched with places by their attributes and by the encoder."""

import re

import numpy as np

from geoclue import Prior, PriorContext, PriorError
from geoclue_priors import see, terrain

# In log-weight for each deviation of likeness. The photo has usually said much the same already.
_TEXT_WEIGHT, _MOST_DEVIATIONS = 0.25, 2.5
_NEGATION = re.compile(
    r"\b(?:no|not|non|without|never|nor|neither|nowhere near|far from|away from|lack\w*"
    r"|hardly any|\w+n['’]t)\b"
)
# "and" carries a negation on only to a bare noun: "no hills and lakes", but "no hills and a lake".
_CLAUSE_END = re.compile(
    r"[.;:!()]|,(?!(?: \w+,)* \w+,? n?or\b)|\b(?:but|just|only|though|although|however|with"
    r"|and(?! \w+\s*(?:[,.;]|$))"
    r"|(?<!not )(?<!nowhere )(?<!n['’]t )(?:near|by|beside|on|in)(?= (?:the|a|an) ))\b"
)

# "Spanish moss" and "hills on the left" are not for `see:`.
_SEEN = re.compile(
    r"(?i)\b(?:signs?|sign\w+|text|writ\w+|language|letter\w*|script|alphabet"
    r"|characters|cyrillic|driv\w+|traffic|mph|km/?h|kph)\b"
)
_PLAIN = set(
    """a an the and or nor but with of in on at by to from near is are was it its there some very
    lots lot many much mostly quite looks like i see can seems maybe probably just only""".split()
)


def read(value: str, context: PriorContext) -> Prior:
    total, rest, seen = np.zeros(len(context.atlas), np.float32), "", []
    for clause in re.findall(
        r"[^,;.]*[,;.]?",
        re.sub(r"(?i) (and|with|but) ", r", \1 ", value) if _SEEN.search(value) else value,
    ):
        try:
            observed = (
                see.read(clause, context, takes_things=False) if _SEEN.search(clause) else None
            )
        except PriorError:
            observed = None
        if observed is None:
            rest += clause
        else:
            total += observed.log_weights
            seen.append(observed.understood.partition(": ")[2])
    affirmed, denied = split_negations(rest)
    present, absent = _terrains(affirmed), _terrains(denied)
    present = [name for name in present if name not in absent]
    for name in present + absent:
        total += terrain.log_weights(context.atlas, name, name in present)
    known = [*present, *(f"not {name}" for name in absent), *seen]
    parts = [f"probably {', '.join(known)}"] if known else []
    # The encoder reads "no mountains" as mountains, so it sees only what is affirmed.
    if re.search(r"\w{3}", affirmed):
        likeness = context.likeness_to(f"a typical landscape with {affirmed}")
        total += _TEXT_WEIGHT * np.clip(likeness, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    if unknown := _unknown(affirmed):
        parts.append(
            f"not understood, and only loosely compared with each region's landscape: {unknown}"
        )
    if unknown := _unknown(denied):
        parts.append(f"not understood, and left out: no {unknown}")
    return Prior(total, "; ".join(parts) or "nothing usable")


def _unknown(text: str) -> str:
    words = re.findall(r"\w+", text)
    return ", ".join(
        dict.fromkeys(w for w in words if w not in _PLAIN and not terrain.terrain_named(w))
    )


def split_negations(text: str) -> tuple[str, str]:
    """What the text affirms, and what it denies."""
    affirmed, denied = [], []
    rest = " ".join(text.lower().split())
    while negation := _NEGATION.search(rest):
        affirmed.append(rest[: negation.start()])
        end = _CLAUSE_END.search(rest, negation.end())
        stop = end.start() if end else len(rest)
        denied.append(rest[negation.end() : stop])
        rest = rest[stop:]
    tidied = (
        re.sub(r"^\W*(?:(?:and|but|just)\b)?\W*|\W*(?:\b(?:and|but|with))?\W*$", "", part)
        for part in [*affirmed, rest]
    )
    return ", ".join(filter(None, tidied)), " ".join(denied)


def _terrains(text: str) -> list[str]:
    names = map(terrain.terrain_named, re.findall(r"\w+", text))
    return [name for name in dict.fromkeys(names) if name]
