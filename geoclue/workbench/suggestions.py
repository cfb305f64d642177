"""Completes what a user types as a prior or a claim."""

from bisect import bisect_left
from functools import cache

import numpy as np

from geoclue import registry
from geoclue.atlas.places import Kind, load_atlas
from geoclue.atlas.spelling import fold
from geoclue.atlas.terrain import TERRAINS
from geoclue.things.vocabulary import vocabulary

_SHOWN = 10


def suggestions(typed: str, only_places: bool) -> list[str]:
    """The best-known places that start so, and then other priors that hold the words."""
    if not (start := fold(typed)):
        return []
    places = _places()
    fitting = places[bisect_left(places, (start,)) : bisect_left(places, (f"{start}\uffff",))]
    found = list(dict.fromkeys(text for *_, text in sorted(fitting, key=lambda row: -row[1])))
    others = [] if only_places else [text for text in _others() if start in fold(text)]
    return [*found[: max(_SHOWN - len(others), _SHOWN // 2)], *others][:_SHOWN]


@cache
def _others() -> list[str]:
    examples = (spec.example for spec in registry.installed().priors.specs.values())
    return [
        *(f"terrain:{name}" for name in TERRAINS),
        *(f"see:{name}" for name in ["traffic on the left", "traffic on the right", *vocabulary()]),
        *(one.replace('"', "") for one in examples if ":" in one and not one.startswith("area:")),
    ]


@cache
def _places() -> list[tuple[str, float, str]]:
    """Sorted by folded name, each with its renown and the text to offer."""
    atlas = load_atlas()
    rows = [(name, 1e10, one.name) for one in atlas.countries for name in (one.name, *one.aliases)]
    rows += [(group.names[0], 1e9, group.names[0]) for group in atlas.groups]
    people = np.bincount(atlas.region, atlas.population, len(atlas.regions)).tolist()
    for region, size in zip(atlas.regions, people, strict=True):
        rows.append(
            (region.name, size / 2, f"{region.name}, {atlas.country_by_code(region.country).name}")
        )
    renown = (atlas.population + 5000 * 4.0**atlas.fame).tolist()
    for place in np.flatnonzero(atlas.kind != Kind.RURAL).tolist():
        name = atlas.names[place]
        rows.append((name, renown[place], f"{name}, {atlas.country_of(place).name}"))
    return sorted((fold(name), size, text) for name, size, text in rows if name)
