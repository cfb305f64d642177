"""Passages to clues: split into sentences, keep those about a place, tag them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from sentencex import segment

from geoclue.atlas.names import find_country
from geoclue.atlas.spelling import fold
from geoclue.clues import cues, masking, roles
from geoclue.clues.clue import Clue
from geoclue.clues.mentions import Mention, find_mentions
from geoclue.errors import DataError
from geoclue.hookspecs import Passage

_LEAST_WORDS, _MOST_WORDS = 3, 70
_WIDEST_HEADING = 15  # Countries. "A guide to Europe" says nothing of each sentence under it.
_FILLER = set(
    """
    a an the is are be in of on and it its that this very really just also too so quite usually
    often pretty always typically generally lol imo btw yeah
    """.split()
)


class Tagger:
    """Counts in `skipped` why each sentence that gives no clue does not."""

    def __init__(
        self,
        skipped: Counter[str],
        needs_cue: bool = False,
        has_place: Callable[[str], bool] | None = None,
    ) -> None:
        self._skipped, self._needs_cue, self._has_place = skipped, needs_cue, has_place
        self._seen: set[object] = set()

    def tag(self, passages: Iterable[Passage]) -> Iterator[Clue]:
        for passage in passages:
            text = " ".join(unicodedata.normalize("NFC", passage.text).split())
            for sentence in filter(None, map(str.strip, segment("en", text))):
                found = self._clue_or_reason(sentence, passage)
                if isinstance(found, Clue):
                    yield found
                else:
                    self._skipped[found] += 1

    def _clue_or_reason(self, sentence: str, passage: Passage) -> Clue | str:
        if sentence.rstrip("\"'”’)!").endswith("?"):
            return "a question"
        if not _LEAST_WORDS - bool(passage.countries) <= len(sentence.split()) <= _MOST_WORDS:
            return "too short or too long"
        stated = [_code(name, passage.origin) for name in passage.countries]
        inherited = stated or _under(passage.heading)
        mentions = find_mentions(sentence, inherited)
        against = roles.contrasted(sentence, mentions)
        contrasts = _countries([m for m in against if m.kind in ("name", "demonym", "locality")])
        subjects = [m for m in mentions if m not in against and not roles.is_borrowed(sentence, m)]
        inherited = [code for code in inherited if code not in contrasts or not subjects]
        about = stated or _subject(subjects, inherited, contrasts)
        if not about:
            return "names no place"
        cue = cues.cue_of(sentence)
        if self._needs_cue and cue == cues.OTHER:
            return "describes nothing visible"
        contrasts = [code for code in contrasts if code not in about]
        description = masking.describe(sentence, mentions)
        clue = Clue(sentence, about, contrasts, cue, description, passage.origin)
        if (essence := gist(clue)) in self._seen:
            return "a near-duplicate"
        if self._has_place and not self._has_place(sentence):
            return "no place found by the entity model"
        self._seen.add(essence)
        return clue


def _subject(mentions: Sequence[Mention], inherited: list[str], contrasts: list[str]) -> list[str]:
    """A group counts only if no member is singled out, as in "Sweden is a Nordic land"."""
    named = _countries([mention for mention in mentions if mention.kind != "group"])
    groups = [
        m for m in mentions if m.kind == "group" and not {*named, *inherited} & {*m.countries}
    ]
    members = [code for code in _countries(groups) if code not in contrasts]
    if (named or inherited) and len(members) > _WIDEST_HEADING:
        members = []  # "European plates" on a car in Israel.
    if len(inherited) > 1 and {*named} & {*inherited}:
        inherited = []
    return list(dict.fromkeys([*inherited, *named, *members]))


def _countries(mentions: Sequence[Mention]) -> list[str]:
    return list(dict.fromkeys(code for mention in mentions for code in mention.countries))


@lru_cache(maxsize=1000)
def _under(heading: str | None) -> list[str]:
    """The countries of the innermost heading that names any."""
    codes: list[str] = []
    for title in (heading or "").split(" > "):
        codes = _countries(find_mentions(title, codes)) or codes
    return codes if len(codes) <= _WIDEST_HEADING else []


def _code(name: str, origin: str) -> str:
    if code := find_country(name):
        return code
    raise DataError(f"{origin}: {name!r} is not the name or ISO code of a country.")


def gist(clue: Clue) -> object:
    """The same for sentences that differ only in case, punctuation, plurals and filler words."""
    words = [w.removesuffix("s") for w in re.findall(r"\w+", fold(clue.text)) if w not in _FILLER]
    return " ".join(words), frozenset(clue.countries)
