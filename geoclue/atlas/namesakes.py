"""Which other meanings of a name someone may have had in mind."""

from collections.abc import Sequence

from geoclue.atlas.beyond import Spot, lies_in
from geoclue.atlas.names import Named
from geoclue.atlas.phrases import read_places, suggestions
from geoclue.atlas.places import load_atlas
from geoclue.atlas.spelling import fold

_LEAST_RENOWN, _LEAST_SHARE = 50_000, 0.2
_MOST_WEIGHED = 30


def other_meanings(text: str, found: Sequence[Named]) -> list[tuple[Named, bool]]:
    """Those that may replace the first, each with whether it is about as well known.

    A country yields only to something larger, so "Peru" beside "US" is not Peru, Indiana.
    """
    taken, others, typed = found[0], [], fold(text)
    for one in found[1:_MOST_WEIGHED]:
        if taken.level in ("country", "group") and (
            one.level == "place" or one.renown < taken.renown
        ):
            continue
        # GeoNames also lists what a town was once called, or is called in a far language.
        is_own_name = (
            one.is_sight
            or one.level in ("country", "area")
            or fold(one.name).split()[0] in typed.split()
        )
        is_known = one.renown >= max(
            _LEAST_SHARE * taken.renown, min(_LEAST_RENOWN, taken.renown / 2)
        )
        is_apart = taken.level != "place" or one.level != "place" or not lies_in(one, taken)
        is_around = taken.level == "place" and one.level == "region" and lies_in(taken, one)
        others.append(
            (one, is_apart and (is_around or (is_own_name and (is_known or one.is_sight))))
        )
    # Among namesakes, the one that is most photographed is the best known abroad.
    photos = load_atlas().photos_nearby
    return sorted(
        others, key=lambda pair: (not pair[1], -photos[pair[0].number] * (pair[0].level == "place"))
    )


def namesake_hint(text: str, found: Sequence[Named]) -> str:
    """To follow what was understood: how to name the next best meaning, if one is likely."""
    if isinstance(found[0], Spot) and (close := suggestions(text, only_countries=True)):
        return f" (did you mean {close[0]}?)"
    for other in [one for one, is_likely in other_meanings(text, found) if is_likely][:1]:
        kind = "sight" if other.is_sight else {"place": "town"}.get(other.level, other.level)
        spellings = (
            other.name,
            f"{other.name}, {other.country}",
            other.full_name,
            f"{other.name} {kind}",
        )
        for spelling in spellings if other.level != "area" else ():
            if read_places(spelling)[:1] == [other]:
                kind = "other " * (other.level == found[0].level) + kind
                return f" (for the {kind}, write '{spelling}')"
    return ""
