"""Every meaning of one name: the atlas's own, and those in the shipped lists of further names."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np

from geoclue.arrays import Mask
from geoclue.atlas.beyond import Area, Spot, any_of
from geoclue.atlas.geometry import inside_rings, to_points
from geoclue.atlas.names import Named, look_up, rows_of
from geoclue.atlas.places import FOLDER, Atlas, Kind, load_atlas
from geoclue.atlas.spelling import fold

FEATURES, VILLAGES = FOLDER / "features.txt.gz", FOLDER / "villages.txt.gz"
_FEATURE_RENOWN = 150_000  # A range or an island comes before a town that is smaller than this.
_KINDS = {
    "region": "state province region county oblast prefecture canton governorate department",
    "place": "city town village",
    "country": "country republic kingdom state federation commonwealth principality sultanate",
}
_SHORT = {"mt": "mount", "ft": "fort", "ste": "sainte", "pt": "port", "sankt": "saint"}
_SMALL_WORDS = {"of", "the", "and"}
# What people leave off a sight's name.
_SIGHT_WORDS = re.compile(
    r"^(?:mount|lake|palace of|temple of|chateau de|basilica of) | (?:at|in) .*$"
    r"| (?:national park|museum|palace|temples?|castle|cathedral|basilica|ruins|square|shrine|beach"
    r"|monastery|fortress|stadium|gallery|memorial|glacier|islands?|pagoda|mosque|abbey|falls"
    r"|canyon|gorge)$"
)


@lru_cache(maxsize=2000)
def meanings(name: str) -> tuple[Named, ...]:
    """The likeliest first. Villages are left out, since their list is slow to load."""
    key = more_names()["synonyms"].get(fold(name), fold(name))
    found = list(look_up(key))
    further = sorted(_further(key), key=lambda one: -one.renown if one.is_sight else 0)
    if not found or found[0].level == "place":
        ahead = [one for one in found[:1] if one.is_sight or one.renown >= _FEATURE_RENOWN]
        found = [*ahead, *_features(key), *found]
    is_country = bool(found) and found[0].level in ("group", "country")
    found = [*found[:1] * is_country, *further, *found, *_by_code(key)]
    return tuple(dict.fromkeys(found or _reworded(name)))


def with_villages(name: str, is_narrowed: bool = False) -> tuple[Named, ...]:
    """A village that is named like an English word ("Beach") needs its region or country."""
    atlas, found = load_atlas(), list[Named]()
    key = re.sub(r"^village of | village$", "", _spelt_out(fold(name)))
    for shown, lat, lon, region, people, is_word in rows_of(VILLAGES, key):
        if is_narrowed or not is_word:
            at, own = (float(lat), float(lon)), np.flatnonzero(atlas.region == int(region))
            nearest = int(own[np.argmax(atlas.points[own] @ to_points(*at))])
            found.append(
                Spot("place", nearest, shown or key.title(), at, int(region), 2 ** int(people))
            )
    return (*meanings(name), *found)


@cache
def more_names() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "more_names.toml").read_text("utf-8"))


def _further(key: str) -> Iterator[Named]:
    for table, entry, value in _further_index().get(key, ()):
        label = entry.partition("|")[0]
        if table == "sights":
            yield _own(entry, "place")
        elif table == "spots":
            yield Spot.on(tuple(value), label, is_a_sight=True)
        elif isinstance(value, dict):
            yield _outlined(label, [value["outline"]], value["countries"].split())
        else:
            parts = [_own(part, "region") for part in _parts(value)]
            yield any_of(parts, label) if parts[1:] else parts[0]


@cache
def _further_index() -> dict[str, list[tuple[str, str, Any]]]:
    index = defaultdict(list)
    for table in ("areas", "sights", "spots"):
        for entry, value in more_names()[table].items():
            for name in value if table == "sights" else entry.split("|"):
                index[fold(name)].append((table, entry, value))
    return index


def _parts(listed: str) -> Iterator[str]:
    """From "CZ SK" or "UA: Donetsk, Luhansk; RU: Rostov"."""
    for part in listed.split(";"):
        code, colon, regions = part.partition(":")
        yield from (
            (f"{code.strip()} {name.strip()}" for name in regions.split(","))
            if colon
            else code.split()
        )


def _own(entry: str, level: str) -> Named:
    """An entry is a country's code, and perhaps the name of something in it."""
    code, _, name = entry.partition(" ")
    if not name:
        return Named("country", load_atlas().country_number[code])
    found = [one for one in look_up(name) if (one.level, one.country) == (level, code)]
    return max(found, key=lambda one: (one.name == name, one.is_sight))


def _by_code(key: str) -> list[Named]:
    """A state's postal code, alone or as in US-MA."""
    country, _, code = key.upper().rpartition(" ")
    states = more_names()["states"].items()
    return [
        _own(f"{c} {own[code]}", "region")
        for c, own in states
        if code in own and country in ("", c)
    ]


def _features(key: str) -> list[Named]:
    """A range, desert, island or the like. One that is a region too has exact borders as that."""
    found = list[Named]()
    for shown, countries, rings in rows_of(FEATURES, key):
        same = (
            one
            for one in look_up(shown)
            if one.level == "region" and one.name == shown and one.country == countries
        )
        found.append(next(same, None) or _outlined(shown, json.loads(rings), countries.split()))
    return found


def _outlined(label: str, rings: list[Any], countries: list[str]) -> Area:
    def holds(atlas: Atlas) -> Mask:
        inside = inside_rings([np.array(ring, float) for ring in rings], atlas.lat, atlas.lon)
        return inside & atlas.in_countries(countries)

    names = [load_atlas().country_by_code(code).name for code in countries]
    return Area.of(
        label, holds, f"{label}, roughly, in {', '.join(countries if names[4:] else names)}"
    )


def _reworded(name: str) -> list[Named]:
    key = fold(name)
    if (longer := _spelt_out(key)) != key:
        return list(meanings(longer))
    for level, words in _KINDS.items():
        kind = f"(?:{words.replace(' ', '|')})"
        bare = re.fullmatch(rf"(?:\w+ )??{kind} of (.+)|{kind} (.+)|(.+) {kind}", key)
        others = meanings(bare[bare.lastindex or 0]) if bare and len(key) < 80 else ()
        if found := [one for one in others if one.level == level]:
            return found
    return _everyday_sights().get(key) or _abbreviated(name)


def _spelt_out(key: str) -> str:
    first, space, rest = key.partition(" ")
    return _SHORT.get(first, first) + space + rest if rest else key


@cache
def _everyday_sights() -> dict[str, list[Named]]:
    atlas, found = load_atlas(), defaultdict(list)
    sights = np.flatnonzero(atlas.kind == Kind.SIGHT)
    for number in sights[np.argsort(-atlas.fame[sights].astype(int), kind="stable")].tolist():
        if len(short := _SIGHT_WORDS.sub("", fold(atlas.names[number]))) > 3:
            found[short].append(Named("place", number))
    english = more_names()["too_plain"].split()
    return {name: own for name, own in found.items() if name not in english}


def _abbreviated(name: str) -> list[Named]:
    """ "Dem. Rep. Congo", "N Ireland" or "Calif.": each word is the start of the one in full."""
    words = [word for word in fold(name.replace(".", ". ")).split() if word not in _SMALL_WORDS]
    is_marked = "." in name
    if not words or (len(words) == 1 and not (is_marked and len(words[0]) > 2)):
        return []
    found = []
    for full, named in _areas_in_words().get(len(words), ()):
        if all(map(str.startswith, full, words, strict=False)):
            cut = [short for short, long in zip(words, full, strict=True) if short != long]
            found += [named] * (
                is_marked or (len(cut) < len(words) and max(map(len, cut), default=0) < 4)
            )
    return list(dict.fromkeys(found))


@cache
def _areas_in_words() -> dict[int, list[tuple[list[str], Named]]]:
    atlas, found = load_atlas(), defaultdict(list)
    names = [
        (n, Named("country", i))
        for i, c in enumerate(atlas.countries)
        for n in (c.name, *c.aliases)
    ]
    names += [(n, Named("group", i)) for i, group in enumerate(atlas.groups) for n in group.names]
    usual = (*more_names()["states"], "GB")
    names += [
        (r.name, Named("region", i)) for i, r in enumerate(atlas.regions) if r.country in usual
    ]
    for name, named in names:
        words = [word for word in fold(name).split() if word not in _SMALL_WORDS]
        found[len(words)].append((words, named))
    return found
