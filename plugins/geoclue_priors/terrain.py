"""Attributes of places: coast, mountains, desert and the like."""

import difflib
import re

from geoclue import TERRAINS, Atlas, Floats, Prior, PriorContext, PriorError, fold
from geoclue_priors.weighing import softly

DOUBT = 0.08
_OTHER_WORDS = {
    "coast": "coastal coastline sea seaside seashore ocean beach shore harbour harbor bay fjord",
    "inland": "landlocked",
    "river": "riverside riverbank riverfront",
    "lake": "lakeside lakeshore reservoir loch",
    "island": "isle islet atoll archipelago",
    "mountains": "mountain mountainous alpine alps peak volcano summit",
    "hills": "hill hilly hillside rolling foothill undulating",
    "flat": "plain flatland lowland prairie",
    "highland": "plateau altitude altiplano",
    "urban": "city cities downtown skyscraper metropolis suburb suburban",
    "rural": "countryside farm farmland village remote wilderness field pasture",
    "desert": "dune cactus cacti",
    "dry": "arid dusty scrub scrubland steppe parched barren",
    "tropical": "tropic jungle rainforest banana coconut mangrove",
    "mediterranean": "olive cypress maquis",
    "temperate": "deciduous oak beech",
    "cold": "snow snowy frozen boreal taiga spruce birch",
    "tundra": "polar arctic glacier",
}
_MEANINGS = {word: name for name in TERRAINS for word in [name, *_OTHER_WORDS[name].split()]}


def read(value: str, context: PriorContext) -> Prior:
    words = [word for word in re.split(r"[,+]|\band\b|\s", value.lower()) if word]
    names = [terrain_named(word) for word in words]
    for word, name in zip(words, names, strict=True):
        if name is None:
            close = difflib.get_close_matches(word, TERRAINS, 1)
            hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(TERRAINS)}."
            raise PriorError(f"There is no terrain {word!r}. {hint} For free text, use describe:.")
    if not (known := [name for name in dict.fromkeys(names) if name]):
        raise PriorError(f"terrain:{value} names no terrain. There are: {', '.join(TERRAINS)}.")
    total = sum(log_weights(context.atlas, name) for name in known)
    return Prior(total, f"probably {' and '.join(known)}")  # type: ignore[arg-type]


def terrain_named(word: str) -> str | None:
    word = fold(word)
    return (
        _MEANINGS.get(word)
        or _MEANINGS.get(word.removesuffix("s"))
        or _MEANINGS.get(word.removesuffix("es"))
    )


def log_weights(atlas: Atlas, name: str, present: bool = True) -> Floats:
    fit = TERRAINS[name](atlas)
    # Mountains may be near and still be out of the picture, so their absence says less.
    return softly(fit, DOUBT) if present else softly(1 - fit, 3 * DOUBT)
