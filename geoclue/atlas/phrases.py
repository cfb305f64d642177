"""Reads a place as people write it: a name, a position, a part of an area, a list."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from geoclue import tables
from geoclue.atlas import beyond, coordinates
from geoclue.atlas.beyond import COMPASS, Spot, lies_in
from geoclue.atlas.gazetteer import meanings, with_villages
from geoclue.atlas.names import Named, as_town
from geoclue.atlas.places import Kind, load_atlas
from geoclue.atlas.spelling import fold
from geoclue.errors import DataError, PriorError

NEGATION = re.compile(
    r"(?is)\s*(?:not|outside(?: of)?|anywhere (?:but|except)|except) (?:in )?(.+)"
)
LIST_ENDINGS = (".txt", ".csv")
_EXCEPT = re.compile(r"(?i)(.+?),? (?:but not|not|except(?: for)?|without|excluding) (.+)")
_WITHIN = re.compile(r"(?i)(?:(?:somewhere|anywhere) )?in (.+)")
_DISTANCE = r"(-?\d+(?:\.\d+)?) ?(km|kilomet\w+|mi|miles?|m)"
_NEAR = re.compile(
    rf"(?i)(?:near ?:|(?:somewhere )?(?:near(?: to)?|around|close to) ) ?"
    rf"(?P<it>.+?)(?:[,; ]+{_DISTANCE})?"
)
_FROM = re.compile(rf"(?i)(?:within )?{_DISTANCE} (?:of|from|around) (?P<it>.+)")
_NEAR_KM = 50
_SIDE = re.compile(
    r"(?i)(?:the )?(?:((?:north|south)[- ]?(?:east|west)|north|south|east|west)(?:ern)?"
    r"|(central|centre|center|middle)|([NS][EW]?|[EW])\.?) (?:part )?(of )?(.+)"
)
_INITIALS = {"".join(re.findall("^[ns]|e(?=a)|w", side)): side for side in COMPASS}
_BETWEEN = re.compile(r"(?i)(,? (?:or|and|&) |[,;/|] ?)")
_MOST_LETTERS, _MOST_PARTS, _MOST_WORDS = 10_000, 300, 12
_SMALL_REGION_KM2, _LARGE_SHARE = 60_000, 0.25
_SUGGESTED_FROM_PEOPLE, _ALIKE = 100_000, 0.8

Reader = Callable[[str], Sequence[Named]]


def require_places(text: str) -> list[Named]:
    """Everything that `text` may mean, the likeliest first. If nothing, an error suggests names."""
    if len(text) > _MOST_LETTERS:
        raise PriorError(f"A place can be at most {_MOST_LETTERS:,} letters long.")
    if (text := text.strip().strip("“”„")).lower().endswith(LIST_ENDINGS) and "://" not in text:
        return [_from_file(Path(text).expanduser())]
    if found := read_places(" ".join(text.split())):
        return found
    name, _, rest = text.partition(",")
    if rest and (elsewhere := with_villages(name)) and read_places(rest.strip()):
        raise PriorError(
            f"The atlas has no place named {text!r}. It has {elsewhere[0].full_name}, but none in "
            f"{rest.strip()!r}. For either of two places, write 'or' between them."
        )
    parts = [part.strip() for part in _BETWEEN.split(text)[::2]][:_MOST_PARTS]
    unknown = next((part for part in parts if part and not read_places(part)), text)
    if close := suggestions(unknown):
        hint = f"Did you mean {' or '.join(close)}?"
    elif villages := with_villages(unknown, is_narrowed=True):
        hint = f"For the village, write {villages[0].full_name!r}. For a landscape, use describe:."
    else:
        hint = "Name a country, region, town, village or sight, or give a position."
    raise PriorError(f"The atlas has no place named {unknown!r}. {hint}")


def read_places(text: str) -> list[Named]:
    """Like `require_places`, but empty for an unknown name. It reads no file."""
    return list(_first(text, _position, _many_countries, _one_place, _excepting, _list))


def suggestions(text: str, only_countries: bool = False) -> list[str]:
    """Well-known names that are spelt much like `text`."""
    atlas, wanted = load_atlas(), text.strip().lower()[:60]
    areas = [group.names[0] for group in atlas.groups] + [c.name for c in atlas.countries]
    well_known = (atlas.population >= _SUGGESTED_FROM_PEOPLE) | (atlas.kind == Kind.SIGHT)
    smaller = [atlas.names[place] for place in np.flatnonzero(well_known)]
    for names in [areas] if only_countries else [areas, smaller + [r.name for r in atlas.regions]]:
        shown = {name.lower(): name for name in names}
        if close := difflib.get_close_matches(wanted, shown, 2, _ALIKE):
            return [shown[name] for name in close]
    return []


def _first(text: str, *readers: Reader) -> Sequence[Named]:
    return next(filter(None, (reader(text) for reader in readers)), [])


@lru_cache(maxsize=500)  # A list tries each entry in several lengths.
def _one_place(text: str) -> Sequence[Named]:
    """ "North Wales" is a part of Wales, before it is a village in Pennsylvania."""
    if len(text.split()) > 2 * _MOST_WORDS:
        return []
    if plain := _WITHIN.fullmatch(text):
        return _first(text, meanings, lambda _: _one_place(plain[1]))
    return _first(
        text, _position, _name, _near, _part_of_area, _two_countries, _village, _part_of_town
    )


def _position(text: str) -> Sequence[Named]:
    if (code := coordinates.PLUS_CODE.match(text)) and (rest := text[code.end() :].strip(", ")):
        return [Spot.on(coordinates.read_plus_code(code, _towns(rest)[0].position))]
    return [Spot.on(at)] if (at := coordinates.read_position(text)) else []


def _name(text: str, look_up: Reader = meanings) -> Sequence[Named]:
    """Perhaps with the areas that it lies in: "Paris, Texas", "Cambridge MA"."""
    if whole := meanings(text):
        return whole
    first, _, rest = text.partition(",")
    if rest and (turned := meanings(f"{rest} {first}")) and turned[0].level == "country":
        return turned[:1]  # "Congo, Democratic Republic of the"
    for name, around in _cuts(text):
        if (inner := look_up(name)) and (outer := _name(around)[:5]):
            inner = [one for one in inner if one.level != "group" and one != outer[0]]
            if found := [
                one for one in inner if any(lies_in(one, area) for area in outer if area != one)
            ]:
                return _town_first(found)
    return []


def _cuts(text: str) -> Iterator[tuple[str, str]]:
    """Into a name and what it lies in."""
    text = re.sub(r"(?<=\w) (?:in |\()(.+?)\)?$", r", \1", text)
    if len(words := text.split()) > _MOST_WORDS:
        return
    first, comma, rest = text.partition(",")
    if comma:
        yield first, rest.strip()
    for at in range(len(first.split()) - 1, 0, -1):
        name, around = " ".join(words[:at]), " ".join(words[at:])
        if not _SIDE.fullmatch(f"{name} x") or name.count(" "):
            yield name, around
            if (country := meanings(name)) and country[0].level == "country":
                yield around, name


def _town_first(found: list[Named]) -> list[Named]:
    """ "Kharkiv, Ukraine" is the city, but "Quebec, Canada" the province."""
    if found[0].level != "region" or (town := as_town(found)) is None:
        return found
    land = (atlas := load_atlas()).area_km2[found[0].covers(atlas)].sum()
    is_town = land < _SMALL_REGION_KM2 or town.renown > _LARGE_SHARE * found[0].renown
    return list(dict.fromkeys([town, *found])) if is_town else found


def _village(text: str) -> Sequence[Named]:
    return with_villages(text) or _name(text, lambda name: with_villages(name, is_narrowed=True))


def _near(text: str) -> Sequence[Named]:
    if not (found := _NEAR.fullmatch(text) or _FROM.fullmatch(text)):
        return []
    amount, unit = (found[n] for n in ((2, 3) if found.re is _NEAR else (1, 2)))
    km = float(amount or _NEAR_KM) * {"m": 0.001, "mi": 1.609344}.get((unit or "km").lower()[:2], 1)
    if km <= 0:
        raise PriorError(f"In {text!r}, the radius must be above 0.")
    if re.fullmatch(r"\D+, ?\d+(\.\d+)?", found["it"]):
        raise PriorError(f"In {text!r}, the radius needs a unit, as in near:Malmö,100km.")
    return [beyond.circle(town, km) for town in _towns(found["it"])]


def _towns(text: str) -> list[Named]:
    found = require_places(text)
    towns = [one for one in (as_town(found), *found) if one and one.level == "place"]
    is_elsewhere = found[0].level == "country" and (
        not towns or towns[0].country != found[0].country
    )
    if not towns or is_elsewhere or found[0].level in ("group", "area"):
        raise PriorError(f"{found[0].full_name} is an area, and 'near' needs a town or a position.")
    return list(dict.fromkeys(towns))


def _sided(text: str) -> tuple[str, bool, Sequence[Named]]:
    """The side, whether "of" follows it, and the meanings of the rest."""
    if not (found := _SIDE.fullmatch(text)):
        return "", False, []
    side = re.sub(r"\W", "", found[1] or "").lower() or _INITIALS.get(
        (found[3] or "").lower(), "central"
    )
    return side, bool(found[4]), _first(found[5], _name, with_villages)


def _part_of_area(text: str) -> Sequence[Named]:
    side, has_of, found = _sided(text)
    if not found or found[0].level == "place" or (has_of and as_town(found)):
        return []
    areas = [one for one in found[:3] if one.level != "place" and one.covers(load_atlas()).any()]
    return [beyond.part_of(one, side) for one in areas]


def _part_of_town(text: str) -> Sequence[Named]:
    """ "North London" is London, since no answer is finer. "North of London" lies beyond it."""
    side, has_of, found = _sided(text)
    towns = list(
        dict.fromkeys(
            one for one in (found and as_town(found), *found) if one and one.level == "place"
        )
    )
    return [beyond.beyond_town(one, side) for one in towns] if has_of and side in COMPASS else towns


def _plain(text: str) -> Sequence[Named]:
    return _first(text, _position, _many_countries, _one_place, _list)


def _excepting(text: str) -> Sequence[Named]:
    if found := NEGATION.fullmatch(text):
        return [beyond.without(None, one) for one in _plain(found[1])[:1]]
    found = _EXCEPT.fullmatch(text)
    if found and (whole := _plain(found[1])) and (parts := _plain(found[2])):
        return [
            beyond.without(whole[0], next((p for p in parts if lies_in(p, whole[0])), parts[0]))
        ]
    return []


def _many_countries(text: str, least: int = 3) -> Sequence[Named]:
    """ "Luxembourg, Belgium, France" does not start with the Belgian province."""
    parts = [part for part in text.split(",") if part.strip()]
    if not least <= len(parts) <= _MOST_PARTS:
        return []
    found = [
        one for part in parts for one in meanings(part)[:1] if one.level in ("group", "country")
    ]
    return [beyond.any_of(found)] if len(found) == len(parts) else []


def _two_countries(text: str) -> Sequence[Named]:
    return _many_countries(text, 2)


def _list(text: str) -> Sequence[Named]:
    """Each entry is the longest that can be read, since names too hold commas and "and"."""
    pieces = _BETWEEN.split(re.sub(r"(?i)^either ", "", text.strip(",; ")))
    found, at = list[Named](), 0
    while 1 < len(pieces) < 2 * _MOST_PARTS and at < len(pieces):
        for end in range(min(at + 7, len(pieces)), at, -2):
            entry, between = "".join(pieces[at:end]).strip(), pieces[at + 1 : end : 2]
            is_one = all(one.strip() in (",", "and", "&") for one in between) and entry != text
            if is_one and (own := _one_place(entry)):
                break
        else:
            return []
        # "Paris, Germany" is a mistake, and no list.
        if found and pieces[at - 1].strip() == "," and _is_town(found[-1]) > _is_town(own[0]):
            return []
        found, at = [*found, own[0]], end + 1
    return [beyond.any_of(found)] if found[1:] else found


def _is_town(named: Named) -> int:
    """From 0 for a country to 2 for a town. A region that is named after its town counts as one."""
    is_town = as_town(list(meanings(named.name)) or [named]) or named.level == "place"
    return 0 if named.level in ("group", "country", "area") else 2 if is_town else 1


def _from_file(path: Path) -> Named:
    """One place a line, or a table with a column of countries."""
    try:
        lines = [line.strip() for line in tables.read_text(path).splitlines()]
        lines = [line for line in lines if line.strip(",; \t") and not line.startswith("#")]
        headers = {
            fold(cell).replace(" ", "_") for line in lines[:3] for cell in re.split("[,;\t]", line)
        }
        if headers & set(wanted := (*tables.COUNTRY_HEADERS, "name")):
            rows = tables.read_table(path, {"country": wanted}, needed="country")
            lines = [row.cells["country"] for row in rows if row.cells["country"]]
    except DataError as error:
        raise PriorError(str(error)) from error
    if not 0 < len(entries := list(dict.fromkeys(lines))) <= _MOST_PARTS:
        raise PriorError(
            f"{path} must list from 1 to {_MOST_PARTS} places, and has {len(entries):,}."
        )
    found = []
    for entry in entries:
        if not (own := read_places(" ".join(entry.strip('",;').split())[:_MOST_LETTERS])):
            hint = "".join(f" Did you mean {name}?" for name in suggestions(entry)[:1])
            raise PriorError(f"In {path}, {entry[:60]!r} is no place that the atlas knows.{hint}")
        found.append(own[0])
    return beyond.any_of(found, f"any place in {path.name}")


def country_in(text: str) -> str | None:
    """The code of the country that a label names, or in which its region lies."""
    meant = _name(text)
    found = [one for one in meant if one.level == "country"] or meant[:1]
    # A code that is no country's, such as XW, must not be taken for a state's.
    is_area = bool(found) and (
        found[0].level == "country" or (found[0].level == "region" and len(text) > 3)
    )
    return found[0].country if is_area else None
