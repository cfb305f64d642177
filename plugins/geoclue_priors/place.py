"""A continent, group of countries, country, region, or town with its surroundings."""

from geoclue import Named, Prior, PriorContext, find_places, load_atlas, require_places

_LISTED_UP_TO = 8


def read(value: str, context: PriorContext) -> Prior:
    taken, *others = require_places(value)
    understood = _describe(taken)
    if hint := _other_reading(value, taken, others):
        understood += f" ({hint})"
    return Prior.area(taken.covers(context.atlas), understood)


def _describe(named: Named) -> str:
    atlas = load_atlas()
    if named.level == "place":
        return f"{named.full_name}, and {named.reach_km:g} km around it"
    if named.level == "region":
        return f"the region {named.full_name}"
    if named.level == "group" and (codes := atlas.groups[named.number].countries):
        if len(codes) > _LISTED_UP_TO:
            return f"{named.name}: {', '.join(codes)}"
        return ", ".join(sorted(atlas.countries[atlas.country_number[c]].name for c in codes))
    return named.name


def _other_reading(value: str, taken: Named, others: list[Named]) -> str | None:
    """How to name the likeliest namesake. A country's own name is seldom meant for a small town."""
    atlas = load_atlas()
    for other in others:
        is_small_town = other.level == "place" and atlas.population[other.number] < 100_000
        if other.level == "group" or (is_small_town and taken.level != "place"):
            continue
        if other.country == taken.country and other.level != taken.level:
            continue
        region = atlas.region_of(other.number).name if other.level == "place" else ""
        for spelling in (
            f"{other.name}, {other.country}",
            f"{other.name}, {region}, {other.country}",
        ):
            if spelling != value and find_places(spelling)[:1] == [other]:
                return f"for the {'town' if other.level == 'place' else other.level}, write '{spelling}'"
    return None
