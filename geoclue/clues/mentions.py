"""Finds the places that a sentence names, and the countries that they stand for."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from geoclue.atlas import names
from geoclue.atlas.places import load_atlas
from geoclue.atlas.spelling import fold

MentionKind = Literal["name", "demonym", "group", "locality"]

_WORD = re.compile(r"(?:[A-Z]\.){2,}|\bSt\.|[^\W\d_]+(?:['’](?!s\b)[^\W\d_]+)*|&")
_JOINER = re.compile(r"[\s\-–]+")
_MOST_WORDS = 6
_CITY_PEOPLE = 200_000
# In lower case these are birds, dishes and verbs; other countries are found however they are typed.
_NEED_A_CAPITAL = set(
    """
    turkey china chad jordan guinea polish jersey reunion georgia panama mali togo chile cuba
    chilean lao manx niger thai nordic soviet andes levant
    """.split()
)
_NEED_ALL_CAPITALS = {"us", "eu"}
_FIRST_NAMES = {"jordan", "chad", "georgia"}
# Longer phrases that only look as if they named a country.
_NOT_PLACES = {
    "indian ocean", "guinea pig", "guinea pigs", "guinea fowl", "french fries", "french window",
    "french windows", "dutch angle", "dutch gable", "dutch gables", "turkey vulture",
    "turkey vultures", "brazil nut", "brazil nuts", "spanish moss", "panama hat",
    "native american", "american indian", "danish pastry", "swiss cheese", "jersey barrier",
    "jersey barriers", "norway spruce", "german shepherd", "roman catholic",
}  # fmt: skip
# Words that name some region or town, and that guides capitalise for other reasons.
_COMMON_WORDS = set(
    """
    north south east west northern southern eastern western central centre center middle upper
    lower far coast coastal capital city state states province region district area island islands
    lake lakes river rivers bay mountain plateau delta valley highlands midlands of the and
    national federal union unity reading mobile nice split male street road highway long orange
    red white black blue green grand saint san santa new port cross gulf oriental norte sur est
    ouest nord sud federation enterprise independence surprise mission victory salem van bar
    police stop alto pare dur zone maritime atlantic pacific littoral savanes centro northeast
    northwest southeast southwest savannah volta nile colon roman toyota kota
    """.split()
)


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    kind: MentionKind
    countries: tuple[str, ...]


def find_mentions(sentence: str, context: Collection[str] = ()) -> list[Mention]:
    """In order. `context` holds countries already under discussion, which settle namesakes."""
    found = list(_scan(sentence))
    certain = {m.countries[0] for _, m in found if m.kind != "group" and len(m.countries) == 1}
    around = certain | set(context)
    return [_settle(key, mention, around) for key, mention in found]


def _scan(sentence: str) -> Iterator[tuple[str, Mention]]:
    """The longest name at each word, so that New Mexico is not Mexico nor Nigeria Niger."""
    words = list(_WORD.finditer(sentence))
    folded = [_fold_word(word[0]) for word in words]
    at = 0
    while at < len(words):
        run = 1
        while run < _MOST_WORDS and at + run < len(words):
            if not _JOINER.fullmatch(sentence, words[at + run - 1].end(), words[at + run].start()):
                break
            run += 1
        for length in range(run, 0, -1):
            key = " ".join(folded[at : at + length])
            if key in _NOT_PLACES:
                break
            start, end = words[at].start(), words[at + length - 1].end()
            if meaning := _meaning(key, sentence, start, end):
                yield key, Mention(start, end, *meaning)
                break
        at += length


def _meaning(
    key: str, sentence: str, start: int, end: int
) -> tuple[MentionKind, tuple[str, ...]] | None:
    typed = sentence[start:end]
    if key in _wide_names():
        if key in _NEED_ALL_CAPITALS and (not typed.isupper() or _shouts(sentence)):
            return None
        if key in _NEED_A_CAPITAL and not typed[0].isupper():
            return None
        if key in _FIRST_NAMES and _is_person(sentence[:start], sentence[end:]):
            return None
        return _wide_names()[key]
    # Small places have names that are also words, and a sentence's first word proves nothing.
    if typed[0].isupper() and key in _every_name() and (found := _localities(key, start == 0)):
        return "locality", found
    return None


def _settle(key: str, mention: Mention, around: set[str]) -> Mention:
    """Of the countries that a name may point to, the one under discussion or else the likeliest."""
    if mention.kind == "group" or len(mention.countries) == 1:
        return mention
    chosen = next((code for code in mention.countries if code in around), mention.countries[0])
    is_state = key.startswith("georgia") and chosen == "US"
    return replace(mention, countries=(chosen,), kind="locality" if is_state else mention.kind)


def _shouts(sentence: str) -> bool:
    return sentence.isupper() and len(sentence.split()) > 3


def _is_person(before: str, after: str) -> bool:
    has_first_name = re.search(
        r"\b(?:Michael|Mr\.?|Mrs\.?|Ms\.?|friend|named|[Tt]hanks,?) $", before
    )
    has_surname = re.match(r" (?!River|Valley|Basin|US|I\b)[A-Z][a-z]", after)
    return bool(
        has_first_name or has_surname or re.match(r" (said|says|told|thinks|wrote)\b", after)
    )


@lru_cache(maxsize=100_000)
def _fold_word(word: str) -> str:
    return "saint" if word in ("St", "St.") else fold(word)


@cache
def _every_name() -> frozenset[str]:
    return names.every_name()


@cache
def _wide_names() -> dict[str, tuple[MentionKind, tuple[str, ...]]]:
    """English names of countries and groups, and demonyms. A shared one lists the largest first."""
    atlas = load_atlas()
    table: dict[str, tuple[MentionKind, tuple[str, ...]]] = {}
    for group in atlas.groups:
        on_continent = [c.code for c in atlas.countries if c.continent == group.names[0]]
        table |= {
            fold(name): ("group", tuple(group.countries or on_continent)) for name in group.names
        }
    people = {c.code: atlas.population[atlas.in_countries([c.code])].sum() for c in atlas.countries}
    by_size = sorted(atlas.countries, key=lambda country: -people[country.code])
    for country in by_size:
        for demonym in country.demonyms:
            for key in (fold(demonym), f"{fold(demonym)}s"):
                kind, earlier = table.get(key, ("demonym", ()))
                if kind == "demonym" and country.code not in earlier:
                    table[key] = ("demonym", (*earlier, country.code))
    for country in reversed(by_size):
        table |= {
            fold(name): ("name", (country.code,)) for name in [country.name, *country.aliases]
        }
    table["us"], table["nz"] = ("name", ("US",)), ("name", ("NZ",))
    table["georgia"], table["georgian"] = ("name", ("GE", "US")), ("demonym", ("GE", "US"))
    for key in ("scottish", "welsh", "northern irish"):
        table[key] = ("demonym", ("GB",))
    return table


@lru_cache(maxsize=100_000)
def _localities(key: str, opens_sentence: bool) -> tuple[str, ...]:
    """The countries that have a region, large city or famous sight of this name."""
    if len(key) < 4 or set(key.split()) <= _COMMON_WORDS:
        return ()
    atlas, codes = load_atlas(), []
    least_people = 5 * _CITY_PEOPLE if opens_sentence and " " not in key else _CITY_PEOPLE
    for named in names.find_places(key):
        if named.level == "region" and key in fold(named.name):
            people = 2 * atlas.population[atlas.region == named.number].sum() + _CITY_PEOPLE / 2
        elif named.level == "place" and key == fold(named.name):
            people = max(
                atlas.population[named.number], _CITY_PEOPLE * (atlas.fame[named.number] > 1)
            )
        else:
            continue
        if people >= least_people and named.country:
            codes.append(named.country)
    return tuple(dict.fromkeys(codes))
