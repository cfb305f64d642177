"""Tells the places that a sentence is about from those that it only sets them against."""

import re
from collections.abc import Sequence
from itertools import pairwise

from geoclue.clues.mentions import Mention

_CONTRAST = re.compile(
    r"\b(?:unlike|as opposed to|(?:in )?contrast(?:s|ed|ing)?(?: to| with)?|compared (?:to|with)"
    r"|(?<!more )(?<!less )than|instead of|except(?: for)?|apart from|other than|versus|vs"
    r"|(?:not|never)(?= (?:found |seen |used )?in\b)|(?<=, )not|(?<=but )not|outside(?: of)?"
    r"|(?:differ\w*|distinguish\w*|tell\w*|separat\w+)\b[^,;]*?\bfrom|(?:confus|mistak)\w+\b[^,;]*?\b(?:with|for))\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:()]|\b(?:but|while|whereas|because|which|where)\b")
_IN_LIST = re.compile(r"(,)?\s*(?:(and|or)\s+)?(?:in\s+)?(?:the\s+)?")
_LANGUAGE_BEFORE = re.compile(r"\b(?:speaks?|speaking|(?:written|signs?|text|words?|is|are) in) $")
_LANGUAGE_AFTER = re.compile(
    r"[ -](?:languages?|words?|speaking|style|colonial|is (?:\w+ )?(?:spoken|used|the))\b"
)


def contrasted(sentence: str, mentions: Sequence[Mention]) -> list[Mention]:
    """The mentions after "unlike" and its kin, to the end of their clause or list."""
    found: list[Mention] = []
    for cue in _CONTRAST.finditer(sentence):
        after = [mention for mention in mentions if mention.start >= cue.end()]
        if after and not _CLAUSE_END.search(sentence, cue.end(), after[0].start):
            found += _list_from(sentence, after)
    return found


def is_borrowed(sentence: str, mention: Mention) -> bool:
    """True for a language or style: "Portuguese is spoken in Brazil" is not about Portugal."""
    before, after = sentence[: mention.start], sentence[mention.end :]
    stands_alone = not re.match(r" [a-z]+s\b", after) or after.startswith((" is", " as"))
    return mention.kind == "demonym" and bool(
        _LANGUAGE_AFTER.match(after) or (_LANGUAGE_BEFORE.search(before) and stands_alone)
    )


def _list_from(sentence: str, mentions: Sequence[Mention]) -> Sequence[Mention]:
    """In "unlike A, B and C have...", the list is A alone; in "unlike A, B and C, D has", not."""
    count, has_comma = 1, False
    for earlier, later in pairwise(mentions):
        if not (link := _IN_LIST.fullmatch(sentence, earlier.end, later.start)):
            break
        count, has_comma = count + 1, has_comma or bool(link[1])
        if link[2]:
            closed = re.match(r"\s*(?:[,.;:!)]|$)", sentence[later.end :])
            return mentions[:count] if closed or not has_comma else mentions[:1]
    return mentions[:1]
