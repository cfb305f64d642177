"""The things of things.toml."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from geoclue.atlas.places import load_atlas
from geoclue.atlas.spelling import fold

FILE = Path(__file__).with_name("things.toml")


@dataclass(frozen=True)
class Thing:
    name: str
    family: str
    wordings: tuple[str, ...]
    """Its name comes first."""
    common: str
    occurs: str
    """Both as the file has them, for `countries_in`."""


@cache
def vocabulary() -> dict[str, Thing]:
    return {
        name: Thing(name, family, (name, *words.split(", ")), common, occurs)
        for family, things in _tables().items()
        if family != "areas"
        for name, (words, common, occurs) in things.items()
    }


@cache
def countries_in(areas: str) -> frozenset[str]:
    codes = frozenset[str]()
    for word in areas.split():
        name = word.removeprefix("-")
        own = _tables()["areas"].get(name)
        found = countries_in(str(own)) if own else _groups()[fold(name)]
        codes = codes | found if name == word else codes - found
    return codes


@cache
def _tables() -> Mapping[str, Mapping[str, list[str]]]:
    import tomllib

    return tomllib.loads(FILE.read_text("utf-8"))


@cache
def _groups() -> dict[str, set[str]]:
    atlas = load_atlas()
    groups = {fold(country.code): {country.code} for country in atlas.countries}
    for group in atlas.groups:
        on_continent = (c.code for c in atlas.countries if c.continent == group.names[0])
        codes = set(group.countries or on_continent)
        groups |= {fold(name): codes for name in group.names}
    return groups
