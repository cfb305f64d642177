"""Names of sights, villages, towns and regions on signs."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from geoclue import Atlas, Evidence, Floats, fold, load_atlas
from geoclue_text import lexicon
from geoclue_text.languages import LANGUAGES
from geoclue_text.lexicon import Entry, Size
from geoclue_text.ordinary import BRANDS, BUSINESSES, OF_A_PLACE
from geoclue_text.passages import Passage, cite, either, evidence, is_typed, script_of
from geoclue_text.wording import street_ending

# Over how many kilometres the chance of seeing a name falls off: at the place, and on signposts.
_REACH_KM = {Size.SIGHT: (6, 25), Size.VILLAGE: (10, 30), Size.TOWN: (15, 60), Size.CITY: (20, 150)}
_ON_SIGNPOSTS, _IN_ITS_COUNTRY = 0.1, 0.003
_KM_BY_DIGITS = {2: 50, 3: 250}  # For a name with a distance after it.
_AMONG_OTHER_WORDS, _LEAST_ODDS, _TYPED_ODDS = 0.1, 3, 50
_RARE = 1000
_MOST_WORDS, _MOST_NAMES, _MOST = 5, 8, 9.5
_CJK_FILLERS, _CJK_NAMED_AFTER = (
    "市県县縣区區町村镇鎮駅站府省都东西南北方面",
    "路街道通巷銀银料菜饭飯酒大",
)


@dataclass(frozen=True)
class _Name:
    passage: Passage
    text: str
    entries: list[Entry]
    is_alone: bool
    """Whether nothing else stands on its line, but for such words as "welcome to"."""


def of_names(passages: Sequence[Passage], atlas: Atlas) -> Evidence | None:
    """The names on a signpost each point to their surroundings, and together to where it stands."""
    weights, cited = dict[str, Floats](), []
    for name in _names(passages):
        share = 1 if name.is_alone else _AMONG_OTHER_WORDS
        odds = [
            (entry, max(share * entry.odds, _TYPED_ODDS * is_typed(name.passage.line)))
            for entry in name.entries
            if name.is_alone
            or _holds_among_words(entry)
            or (is_typed(name.passage.line) and entry.size == Size.TOWN)
        ]
        odds = [(entry, own) for entry, own in odds if own >= _LEAST_ODDS]
        if odds and fold(name.text) not in weights and len(weights) < _MOST_NAMES:
            distance = re.search(
                rf"{re.escape(name.text)}\W*?([\d#]+)(?: ?km)?\W*$", name.passage.text
            )
            km = _KM_BY_DIGITS.get(len(distance[1]), 0) if distance else 0
            fits = [own * _fit(entry, atlas, km) for entry, own in odds]
            weights[fold(name.text)] = np.log1p(np.max(fits, axis=0))
            countries = (load_atlas().country_by_code(entry.country).name for entry, _ in odds)
            cited.append(
                cite(name.passage.line, name.text, f"a place in {either(countries, 'countries')}")
            )
    if not weights:
        return None
    total = np.sum(list(weights.values()), axis=0)
    note = f"the place name {', '.join(one.text for one in cited[:4])}"
    return evidence("place names", total * min(1, _MOST / max(total.max(), 1)), None, note, cited)


def _holds_among_words(entry: Entry) -> bool:
    """A smaller place's name is too often a person's, unless it is rare."""
    return entry.size in (Size.SIGHT, Size.CITY) or (entry.size == Size.TOWN and entry.odds > _RARE)


def _fit(entry: Entry, atlas: Atlas, away_km: float) -> Floats:
    in_country = _IN_ITS_COUNTRY * atlas.in_countries([entry.country])
    if entry.size == Size.REGION:
        return np.where(atlas.region == entry.region, 1, in_country)
    km, (near, far) = atlas.km_from(entry.lat, entry.lon), _REACH_KM[entry.size]
    km = km - min(float(km.min()), 40)  # In open country, the nearest place stands for it.
    if away_km:  # The same chance is spread over a wider area.
        around: Floats = near / away_km * np.exp(-km / away_km)
    else:
        around = np.exp(np.maximum(-km / near, math.log(_ON_SIGNPOSTS) - km / far))
    return np.asarray(np.maximum(around, in_country), np.float64)


def _names(passages: Sequence[Passage]) -> Iterator[_Name]:
    """Not those that a street or a business is named after."""
    after = [
        [n for n, other in enumerate(passages) if one.is_followed_by(other)] for one in passages
    ]
    used = set[int]()
    for number, one in enumerate(passages):
        for other in after[number]:  # A name that runs over two lines.
            text = " ".join(one.words + passages[other].words)
            if entries := _entries(text):
                used |= {number, other}
                yield _Name(one, text, entries, True)
    for number, one in enumerate(passages):
        beside = [passages[n] for n, own in enumerate(after) if number in own or n in after[number]]
        if number not in used and not any(map(_only_says_what, beside)):
            yield from _in_characters(one) if script_of(one.text) == "cjk" else _in_words(one)


def _in_words(passage: Passage) -> Iterator[_Name]:
    words, at = passage.words, 0
    folded = [fold(word) for word in words]
    while at < len(words):
        for count in range(min(_MOST_WORDS, len(words) - at), 0, -1):
            if entries := _entries(text := " ".join(words[at : at + count])):
                others = folded[:at] + folded[at + count :]
                if not any(map(_is_named_after, others)):
                    is_alone = all(len(word) < 3 or word in _fillers() for word in others)
                    yield _Name(passage, text, entries, is_alone)
                break
        at += count


def _in_characters(passage: Passage) -> Iterator[_Name]:
    """Chinese and Japanese have no spaces, so a name is only sought at the start of a run."""
    for run in passage.words:
        for count in range(min(8, len(run)), 1, -1):
            if entries := _entries(run[:count]):
                if not set(run[count : count + 2]) & set(_CJK_NAMED_AFTER):
                    yield _Name(passage, run[:count], entries, not run[count:].strip(_CJK_FILLERS))
                break


def _entries(text: str) -> list[Entry]:
    folded = fold(text)
    is_scraps = " " in folded and folded.isascii() and max(map(len, folded.split())) < 3
    is_ordinary = folded in BRANDS or folded in _fillers()
    return [] if is_scraps or is_ordinary else lexicon.places_named(folded)


def _is_named_after(folded: str) -> bool:
    return folded in _streets() or folded in BUSINESSES or bool(street_ending(folded))


def _only_says_what(passage: Passage) -> bool:
    """As "ROAD" does under a name, or "RUE DE" above one."""
    words = [fold(word) for word in passage.words]
    says = [word in _streets() or word in BUSINESSES for word in words]
    return any(says) and all(own or len(word) < 4 for word, own in zip(words, says, strict=True))


@cache
def _streets() -> set[str]:
    return {"via"} | {fold(word) for one in LANGUAGES.values() for word in one.listed("streets")}


@cache
def _fillers() -> set[str]:
    return OF_A_PLACE | {fold(word) for one in LANGUAGES.values() for word in one.listed("words")}
