"""Takes the places out of a clue, so that it is chosen for what it describes."""

import re
from collections.abc import Sequence

from geoclue.clues.mentions import Mention

_MARK = "\ue000"
_QUALIFIER = (
    r"(?:the|and|or|of|in|much|most|many|some|all|parts?|rural|urban|coastal|inland|upland|lowland"
    r"|highland|mainland|interior|central|far|tropical|southern|northern|eastern|western"
    r"|(?:north|south)(?:-?(?:east|west)(?:ern)?)?|east|west|states?|regions?|provinces?)"
)
_PLACE_WORD = rf"(?:{_MARK}|[A-ZÀ-Þ][\w'’-]*|{_QUALIFIER}\b)(?:['’]s)?"
_PLACE_PHRASE = re.compile(
    rf"\b(?:[Ii]n|of|[Aa]cross|[Tt]hroughout|from|around|on|along|to|near|at|over|within)"
    rf"(?:,? {_PLACE_WORD})*,? {_MARK}(?:['’]s)?(?:(?:,| and| or)+ (?:the )?{_MARK})*"
)
_COMPARISON = re.compile(rf"(?:^|, | )(?:unlike|like|as in)\b[^,]*{_MARK}[^,]*", re.IGNORECASE)
_HOW_OFTEN = re.compile(
    r"\b(?:is|are|can be)(?: (?:\w+ly|very|also|quite|often|still|a|most))*"
    r" (?:common|typical|found|seen|widespread|used|standard|characteristic|frequent|usual)"
    r"(?: sight| feature)?(?=\W*$| (?:on|in|along|near|at|around|beside|by)\b)"
)
# Encoders do not understand negation: "has no bollards" would match a photo of bollards.
_DENIAL = re.compile(
    r"\b(?:(?:do|does|is|are|will|has|have|can)(?: ?not|n['’]t| no\b)|won['’]t"
    r"|never|rarely|lacks?)\b"
)
_LEAST_WORDS = 2


def describe(sentence: str, mentions: Sequence[Mention]) -> str:
    """What is left to look for in a photo, or an empty string."""
    text = sentence
    for mention in reversed(mentions):
        text = text[: mention.start] + _MARK + text[mention.end :]
    text = _PLACE_PHRASE.sub("", _COMPARISON.sub("", text))
    text = re.sub(rf"(?:\b[Tt]he )?{_MARK}(?:['’]s|-\w+)?", "", text)
    text = " ".join(_HOW_OFTEN.sub("", " ".join(text.split())).split()).replace(" ,", ",")
    text = text.strip(" ,.;:!")
    return text if len(text.split()) >= _LEAST_WORDS and not _DENIAL.search(text) else ""
