"""A continent, group of countries, country, region, or town with its surroundings."""

from geoclue import Named, Prior, PriorContext, find_places, load_atlas, require_places

_NOTABLE_PEOPLE = 100_000


def read(value: str, context: PriorContext) -> Prior:
    taken, *others = require_places(value)
    hint = _other_reading(taken, others)
    return Prior.area(taken.covers(context.atlas), taken.in_words + (f" ({hint})" if hint else ""))


def _other_reading(taken: Named, others: list[Named]) -> str | None:
    """How to name the likeliest namesake. An area's name is seldom meant for a small town."""
    atlas = load_atlas()
    for other in others:
        is_town = other.level == "place"
        is_minor = (
            is_town and taken.level != "place" and atlas.population[other.number] < _NOTABLE_PEOPLE
        )
        if other.level == "group" or is_minor:
            continue
        region = [atlas.region_of(other.number).name] if is_town else []
        for parts in ([other.name, other.country], [other.name, *region, other.country]):
            spelling = ", ".join(map(str, parts))
            if find_places(spelling)[:1] == [other]:
                return f"for the {'town' if is_town else other.level}, write '{spelling}'"
        if is_town:  # It shares its name with the region around it.
            return f"for the town, write 'near:{other.name},{other.reach_km:g}km'"
    return None
