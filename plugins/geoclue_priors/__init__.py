"""The prior providers that come with geoclue."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from geoclue import PriorSpec, hookimpl

if TYPE_CHECKING:
    from geoclue import Country, Prior, PriorContext

GEOCLUE_CONTRACT = 1

_PROVIDERS = {
    "place": ("A country, region, town, sight, position or the like", "Sweden"),
    "near": ("A circle around a town or a position", "near:Malmö,100km"),
    "area": ("Corners, the polygons of a GeoJSON file, or a list of places", "area:search.geojson"),
    "terrain": ("Coast, mountains, desert, urban and the like", "terrain:coast"),
    "describe": ("The landscape, in your own English words", 'describe:"dry hills near the sea"'),
    "see": ("A thing, the driving side, units, a script or a language", "see:cyrillic"),
    "sign": ("Text that you read in the photo", 'sign:"Apotek +46 8 123 456"'),
    "sun": ("A shadow, at a known time", "sun:2024-06-20T12:00Z,shadow=0.53"),
}


@hookimpl
def register_priors() -> list[PriorSpec]:
    return [
        PriorSpec(name, summary, "MIT", _reader(name), example, _apart if name == "see" else None)
        for name, (summary, example) in _PROVIDERS.items()
    ]


def _apart(one: Country, other: Country) -> list[str]:
    from geoclue_priors.see import tells_apart

    return tells_apart(one, other)


def _reader(name: str) -> Callable[[str, PriorContext], Prior]:
    """Imports the provider's module only when it is used."""
    return lambda value, context: import_module(f"{__name__}.{name}").read(value, context)
