"""A claimed place, with the wider places that it implies."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from geoclue.answers.answer import UnderstoodPrior
from geoclue.arrays import Mask
from geoclue.atlas.beyond import Area
from geoclue.atlas.names import Named, as_town
from geoclue.atlas.namesakes import namesake_hint, other_meanings
from geoclue.atlas.phrases import require_places
from geoclue.atlas.places import Atlas, Kind, load_atlas
from geoclue.errors import PriorError
from geoclue.inference.knowledge import PROVIDER, Knowledge, read_statement
from geoclue.inference.prior import PriorContext

_NEAREST_COUNTRIES = 3  # For an island, these count as its neighbours.
# A sight in a town is told from the next one. In open country, its surroundings belong to it.
_IN_TOWN_KM, _SIGHT_KM, _WIDE_SIGHT_KM = 8, 1, 20
_LARGE_TOWN = 50_000


@dataclass(frozen=True)
class Level:
    """A claim, or the town, region or country that it implies."""

    kind: str
    """Of "country", "region", "town", "sight" and "area"."""
    named: Named
    inside: Mask
    nearby: Mask
    """Where a realistic lie would really have been taken."""

    @cached_property
    def is_wide(self) -> bool:
        """Whether it is judged by the thresholds for countries, or else by those for towns."""
        return self.kind == "country" or (self.kind == "area" and self.named.position is None)


class Claim:
    """From the widest level down to the one that was claimed."""

    def __init__(self, named: Named, atlas: Atlas, given: str = "", hint: str = "") -> None:
        self.named, self.levels = named, list(_levels(named, atlas))
        words = named.full_name if named.is_sight else named.in_words
        self.understood = UnderstoodPrior(given, words + hint)

    @classmethod
    def read(cls, text: str, knowledge: Knowledge, context: PriorContext) -> Claim:
        """An ambiguous name takes the first meaning that the priors leave possible."""
        found, atlas = _meanings(text, context), knowledge.atlas
        found = list(dict.fromkeys([as_town(found) or found[0], *found]))
        for named in [found[0], *(other for other, _ in other_meanings(text, found))]:
            claim = cls(named, atlas, text, namesake_hint(text, found) * (named is found[0]))
            if np.isfinite(knowledge.limits[claim.levels[-1].inside]).any():
                return claim
        if not found[0].covers(load_atlas()).any():
            raise PriorError(f"The claim {text!r} is far from any land that the atlas knows.")
        raise PriorError(f"The priors and places given leave nothing of the claim {text!r}.")


@cache
def neighbours_of(code: str) -> list[str]:
    atlas = load_atlas()
    if neighbours := atlas.country_by_code(code).neighbours:
        return neighbours
    own = atlas.in_countries([code])
    centre = int(np.argmax(np.where(own, atlas.photos, -1)))
    km = atlas.km_from(atlas.lat[centre], atlas.lon[centre])
    by_distance = atlas.country[np.argsort(np.where(own, np.inf, km))]
    nearest = list(dict.fromkeys(by_distance[:5000].tolist()))[:_NEAREST_COUNTRIES]
    return [atlas.countries[number].code for number in nearest]


def _meanings(text: str, context: PriorContext) -> list[Named]:
    match = PROVIDER.fullmatch(text)
    if not match or match[1].lower() == "near":
        return require_places(text)
    if match[1].lower() == "place":
        return require_places(match[2])
    statement = read_statement(text, context)
    if not statement.prior.is_area or statement.share:
        raise PriorError(f"A claim must be a place, and {text!r} is not. Give it as --prior.")
    own = context.atlas

    def holds(atlas: Atlas) -> Mask:
        is_own = len(atlas) == len(own)
        return (
            statement.inside
            if is_own
            else read_statement(text, PriorContext(atlas, context.likeness_to)).inside
        )

    return [Area.of(statement.understood, holds)]


def _levels(named: Named, atlas: Atlas) -> Iterator[Level]:
    inside, shipped = named.covers(atlas), load_atlas()
    if named.level == "area" and named.position and not inside.any():
        inside = np.arange(len(atlas)) == atlas.nearest(*named.position)
    if (code := named.country) is None:
        yield Level("area", named, inside, ~inside)
        return
    country = Named("country", shipped.country_number[code])
    in_country = country.covers(atlas)
    yield Level("country", country, in_country, atlas.in_countries(neighbours_of(code)))

    def level(kind: str, part: Named, own: Mask) -> Level:
        return Level(kind, part, own, in_country & ~own)

    if named.level in ("area", "group"):
        yield level("area", named, inside)
    if named.region is not None and (region := Named("region", named.region)).name:
        # A town's surroundings may cross into the next region.
        yield level("region", region, region.covers(atlas) | inside)
    if named.is_sight and named.position:
        town = _town_of(named)
        if town:
            yield level("town", town, town.covers(atlas))
        km = atlas.km_from(*named.position)
        own = (km <= _SIGHT_KM) & atlas.is_sight if town else inside & (km <= _WIDE_SIGHT_KM)
        if own.any() or not town:  # Otherwise no sight is known there, and its town must do.
            yield level("sight", named, own if own.any() else inside)
    elif named.level == "place":
        yield level("town", named, inside)


def _town_of(sight: Named) -> Named | None:
    """None for a sight in open country, or beside a village."""
    assert sight.position and sight.country
    atlas = load_atlas()
    km = atlas.km_from(*sight.position)
    near = np.flatnonzero(
        atlas.in_countries([sight.country]) & (atlas.kind == Kind.TOWN) & (km <= 25)
    )
    pull = atlas.population[near] / (km[near] + _IN_TOWN_KM) ** 3
    if not len(near) or pull.max() < _LARGE_TOWN / (2 * _IN_TOWN_KM) ** 3:
        return None
    town = Named("place", int(near[pull.argmax()]))
    city = Named("place", int(atlas.parent[town.number]))
    return city if km[city.number] <= city.reach_km else town
