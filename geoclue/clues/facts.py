"""What the vocabulary and the priors know of things and countries, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from geoclue import registry
from geoclue.atlas.phrases import require_places
from geoclue.atlas.places import load_atlas
from geoclue.clues.clue import Clue, ClueSet
from geoclue.clues.cues import cue_of
from geoclue.errors import UsageError
from geoclue.things import rates
from geoclue.things.vocabulary import countries_in, vocabulary

GUIDE = ClueSet("guide", [], model_written=True)
"""The vocabulary is shown as a part of it."""
_ORIGIN = "guide/things"
_MOST_NAMED = 8


@dataclass(frozen=True)
class LookFor:
    """Something that would tell two countries apart."""

    thing: str
    favours: str
    against: str
    meaning: str
    prior: str
    """What to give as a prior on seeing it."""


def country_named(text: str) -> str:
    found = require_places(text)
    if code := next((one.country for one in found if one.level == "country"), None):
        return code
    hint = (
        f" It lies in {load_atlas().country_by_code(own).name}."
        if (own := found[0].country)
        else ""
    )
    raise UsageError(f"Name one country, which {text!r} is not.{hint}")


def compare(one: str, other: str) -> list[LookFor]:
    """How to tell two countries apart, the most telling first."""
    codes = country_named(one), country_named(other)
    if codes[0] == codes[1]:
        raise UsageError("Name two different countries.")
    return list(telling(*codes))


@cache
def telling(one: str, other: str) -> tuple[LookFor, ...]:
    atlas, found = load_atlas(), list[LookFor]()
    for spec in registry.installed().priors.specs.values():
        for codes in ((one, other), (other, one)) if spec.tells_apart else ():
            own, theirs = map(atlas.country_by_code, codes)
            for value in spec.tells_apart(own, theirs) if spec.tells_apart else ():
                meaning = f"usual in {own.in_a_sentence}, and not in {theirs.in_a_sentence}"
                found.append(LookFor(value, *codes, meaning, f"{spec.name}:{value}"))
    return *found, *(
        LookFor(own.thing, own.favours, own.against, own.meaning, f"see:{own.thing}")
        for own in rates.differences(one, other)
    )


def as_clue(thing: str, meaning: str, countries: list[str]) -> Clue:
    text = f"{thing[0].upper()}{thing[1:]}: {meaning}."
    return Clue(
        text, countries, [], cue_of(f"{thing}, {vocabulary()[thing].family}"), thing, _ORIGIN
    )


def as_clues(countries: set[str]) -> Iterator[Clue]:
    """Where each thing is common: among these countries, or anywhere."""
    for thing in vocabulary().values():
        common = countries_in(thing.common)
        if codes := sorted(common & (countries or common)):
            yield as_clue(thing.name, _common_in(codes), codes)


def where_common(thing: str, country: str) -> str:
    """With this country, hidden among those where the thing is seen most."""
    atlas, own = load_atlas(), rates.rates_of(thing)
    codes = [one.code for one in atlas.countries if rates.is_typical(thing, one.code)]
    codes.sort(key=lambda code: (code != country, -own[atlas.country_number[code]]))
    codes[:_MOST_NAMED] = sorted(codes[:_MOST_NAMED])
    return as_clue(thing, _common_in(codes), codes).text


def _common_in(codes: list[str]) -> str:
    names = [load_atlas().country_by_code(code).in_a_sentence for code in codes[:_MOST_NAMED]]
    more = f" and {len(codes) - _MOST_NAMED} more" * (len(codes) > _MOST_NAMED)
    return f"common in {', '.join(names)}{more}"
