"""Simulated users, who know part of the truth and type it as priors."""

import random
from collections.abc import Sequence

from geoclue.atlas.places import load_atlas
from geoclue.atlas.terrain import TERRAINS
from geoclue.datasets.dataset import Labelled
from geoclue.errors import DataError, UsageError

_TWO_TERRAINS = "two kinds of terrain at the true spot, one in five of them wrong"
GIVEN = {
    "continent": "the true continent",
    "country": "the true country",
    "terrain": _TWO_TERRAINS,
    "describe": f"a sentence with {_TWO_TERRAINS}",
}
_WRONG = 0.2
_PHRASES = {
    "coast": "near the sea",
    "inland": "far inland",
    "river": "by a river",
    "lake": "beside a lake",
    "island": "on an island",
    "mountains": "among mountains",
    "hills": "in hilly country",
    "flat": "on flat land",
    "highland": "at high altitude",
    "urban": "in a city",
    "rural": "in the countryside",
    "desert": "in a desert",
    "dry": "in an arid climate",
    "tropical": "in the tropics",
    "mediterranean": "in a Mediterranean climate",
    "temperate": "in a temperate climate",
    "cold": "where winters are snowy",
    "tundra": "in the tundra",
}


def priors_for(kind: str | None, photos: Sequence[Labelled]) -> list[tuple[str, ...]]:
    """What the user would type for each photo."""
    if kind is None:
        return [()] * len(photos)
    if kind not in GIVEN:
        raise UsageError(
            f"There is no simulated user {kind!r}; there are {', '.join(GIVEN)}, claims."
        )
    if kind in ("country", "continent"):
        return [(photo.country if kind == "country" else _continent(photo),) for photo in photos]
    pairs = _terrains(photos)
    if kind == "terrain":
        return [tuple(f"terrain:{name}" for name in pair) for pair in pairs]
    return [(f"describe:somewhere {' and '.join(_PHRASES[n] for n in pair)}",) for pair in pairs]


def _continent(photo: Labelled) -> str:
    atlas = load_atlas()
    if photo.position is None:
        return atlas.country_by_code(photo.country).continent
    return atlas.continents[int(atlas.continent[atlas.nearest(*photo.position, photo.country)])]


def _terrains(photos: Sequence[Labelled]) -> list[list[str]]:
    """The true spot's terrain is that of the atlas's nearest place."""
    atlas, dice = load_atlas(), random.Random(0)
    fits = {name: fit(atlas) for name, fit in TERRAINS.items()}
    pairs = []
    for photo in photos:
        if photo.position is None:
            raise DataError(f"Simulating terrain needs coordinates, and {photo.file} has none.")
        place = atlas.nearest(*photo.position, photo.country)
        true = [name for name, fit in fits.items() if fit[place] >= 0.5]
        false = [name for name in fits if name not in true]
        said = [
            dice.choice(false) if dice.random() < _WRONG else name for name in dice.sample(true, 2)
        ]
        pairs.append(sorted(set(said)))
    return pairs
