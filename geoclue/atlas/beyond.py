"""What a user can name, though the atlas has no entry for it: spots, and areas of any shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from geoclue.arrays import Floats, Mask
from geoclue.atlas.borders import countries_at
from geoclue.atlas.geometry import km_between, to_points
from geoclue.atlas.names import SPELT_OUT_UP_TO, Named
from geoclue.atlas.places import Atlas, Position, load_atlas

COMPASS = {
    "north": 0, "northeast": 45, "east": 90, "southeast": 135,
    "south": 180, "southwest": 225, "west": 270, "northwest": 315,
}  # fmt: skip
_PART = 0.38  # A generous third, since an area is a hard limit.
_BEYOND_A_TOWN_KM, _SECTOR = 150, 60
_FARTHEST_STAND_IN_KM = 300


@dataclass(frozen=True)
class Spot(Named):
    """A village, a square or a position. Its `number` is that of the nearest place."""

    label: str
    at: Position
    in_region: int
    people: int = 0
    is_a_sight: bool = False

    @classmethod
    def on(cls, at: Position, label: str = "", is_a_sight: bool = False) -> Spot:
        atlas, [country] = load_atlas(), countries_at(np.array(at[:1]), np.array(at[1:]))
        number, label = atlas.nearest(*at, country), label or f"{at[0]:.4f}, {at[1]:.4f}"
        return cls("place", number, label, at, int(atlas.region[number]), 0, is_a_sight)

    @property
    def name(self) -> str:
        return self.label

    @property
    def position(self) -> Position:
        return self.at

    @property
    def region(self) -> int:
        return self.in_region

    @property
    def is_sight(self) -> bool:
        return self.is_a_sight

    @property
    def renown(self) -> float:
        return self.people

    @property
    def reach_km(self) -> float:
        return 25

    def covers(self, atlas: Atlas) -> Mask:
        """In open country, the nearest place stands for it."""
        km = np.where(atlas.in_countries([self.country or ""]), atlas.km_from(*self.at), np.inf)
        return km <= max(self.reach_km, min(float(km.min()), _FARTHEST_STAND_IN_KM))


@dataclass(frozen=True)
class Area(Named):
    label: str
    holds: Callable[[Atlas], Mask] = field(repr=False)
    words: str = ""
    centre: Position | None = None
    """For one that may hold no place."""

    @classmethod
    def of(
        cls,
        label: str,
        holds: Callable[[Atlas], Mask],
        words: str = "",
        centre: Position | None = None,
    ) -> Area:
        return cls("area", 0, label, holds, words, centre)

    @property
    def name(self) -> str:
        return self.label

    @property
    def full_name(self) -> str:
        return self.label

    @property
    def in_words(self) -> str:
        return self.words or self.label

    @property
    def position(self) -> Position | None:
        return self.centre

    @cached_property  # Each photo's answer asks.
    def country(self) -> str | None:
        codes = codes_in(self.covers(load_atlas()))
        return codes[0] if len(codes) == 1 else None

    def covers(self, atlas: Atlas) -> Mask:
        return self.holds(atlas)


def codes_in(inside: Mask) -> list[str]:
    atlas = load_atlas()
    return [atlas.countries[number].code for number in np.unique(atlas.country[inside])]


def any_of(parts: Sequence[Named], label: str = "") -> Area:
    names = list(dict.fromkeys(one.name if label or parts[3:] else one.in_words for one in parts))
    listed = (", " if all("," not in name for name in names) else "; ").join(names)
    if len(names) > SPELT_OUT_UP_TO and all(one.level == "country" for one in parts):
        listed = ", ".join(dict.fromkeys(one.country or "" for one in parts))
    return Area.of(
        label
        or (
            " or ".join(one.name for one in parts)
            if len(parts) < 4
            else f"any of {len(names)} places"
        ),
        lambda atlas: np.logical_or.reduce([one.covers(atlas) for one in parts]),
        f"{label}: {listed}" if label else f"any of these: {listed}",
    )


def without(whole: Named | None, part: Named) -> Area:
    start = f"{whole.name}, but not" if whole else "anywhere but"
    return Area.of(
        f"{start} {part.name}",
        lambda atlas: ~part.covers(atlas) & (whole.covers(atlas) if whole else True),
        f"{start} {part.in_words}",
    )


def circle(around: Named, km: float) -> Area:
    """Unlike a town's surroundings, it crosses borders."""
    at = around.position
    assert at is not None
    label = f"within {round(km, 2):,g} km of {around.full_name}"
    return Area.of(label, lambda atlas: atlas.km_from(*at) <= km, centre=at)


def beyond_town(town: Named, side: str) -> Area:
    at = town.position
    assert at is not None

    def holds(atlas: Atlas) -> Mask:
        east, north = _offsets(atlas, at)
        turn = (np.degrees(np.arctan2(east, north)) - COMPASS[side] + 180) % 360 - 180
        km = atlas.km_from(*at)
        inside: Mask = (km <= _BEYOND_A_TOWN_KM) & ((np.abs(turn) <= _SECTOR) | (km < 10))
        return inside

    return Area.of(f"up to {_BEYOND_A_TOWN_KM} km {side} of {town.full_name}", holds)


def part_of(whole: Named, side: str) -> Area:
    """`side` is a point of the compass, or "central". The part is measured by its land."""
    shipped = load_atlas()
    inside = whole.covers(shipped)
    land = shipped.area_km2[inside] + 1
    x, y, z = land @ shipped.points[inside]
    middle = float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x)))
    spreads = [np.std(own[inside]) + 1e-6 for own in _offsets(shipped, middle)]

    def depth(atlas: Atlas) -> Floats:
        east, north = (
            own / spread for own, spread in zip(_offsets(atlas, middle), spreads, strict=True)
        )
        angle = np.radians(COMPASS.get(side, 0))
        found: Floats = (
            -np.sin(angle) * east - np.cos(angle) * north
            if side in COMPASS
            else np.hypot(east, north)
        )
        return found

    edge = np.quantile(depth(shipped)[inside], _PART, weights=land, method="inverted_cdf")
    word = f"{side}ern" if side in COMPASS else side
    return Area.of(
        f"{word} {whole.name}",
        lambda atlas: whole.covers(atlas) & (depth(atlas) <= edge),
        f"about the {word} third of {whole.full_name}",
    )


def lies_in(inner: Named, outer: Named) -> bool:
    if outer.level == "country":
        return inner.country == outer.country
    if outer.level == "region" and inner.level == "place":
        return inner.region == outer.number
    if outer.level == "place":
        if inner.position is None or outer.position is None or inner.country != outer.country:
            return False
        return bool(
            km_between(to_points(*inner.position), to_points(*outer.position)) <= outer.reach_km
        )
    around = outer.covers(atlas := load_atlas())
    own = around[[inner.number]] if inner.level == "place" else around[inner.covers(atlas)]
    return bool(own.sum() > len(own) / 2)


def _offsets(atlas: Atlas, at: Position) -> tuple[Floats, Floats]:
    """East and north of a spot, in degrees of latitude."""
    east = (atlas.lon - at[1] + 180) % 360 - 180
    return east * np.cos(np.radians(at[0])), atlas.lat - at[0]
