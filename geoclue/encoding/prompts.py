"""The words that a photo is compared with. The wordings were chosen on validation photos."""

import numpy as np

from geoclue.atlas.geometry import km_between
from geoclue.atlas.places import Atlas, Kind

# Part of a calibration's identity: raise it when any wording changes.
VERSION = 1

_COUNTRY = (
    "a street view photo in {}.",
    "a photo i took while visiting {}.",
    "a typical landscape in {}",
    "a road in {}",
)
_PLACE = "a photo i took while visiting {}."
_COUNTRYSIDE = "a typical landscape in {}"
_CITY, _IN_CITY_KM = 50_000, 10

# Kinds of scene differ in where they are taken and in how much they give away.
SCENES = {
    "road": (
        "a google street view image of a country road through fields",
        "a google street view image of a rural road through a forest",
        "a google street view image of a remote road through dry land",
        "a dashcam photo of a rural highway",
    ),
    "street": (
        "a google street view image of a city street with buildings",
        "a google street view image of a residential street with houses",
        "a google street view image of a town street with shops and cars",
        "a dashcam photo of city traffic",
    ),
    "town": (
        "a tourist photo of a landmark",
        "a travel photo of a historic building",
        "a photo of a city skyline",
        "a photo of people in a city square",
    ),
    "nature": (
        "a scenic landscape photo of mountains",
        "a scenic photo of a beach and the sea",
        "a nature photo of a forest, lake or waterfall",
        "a scenic photo of a desert or a canyon",
    ),
    "close": (
        "a photo of people indoors",
        "a close-up photo of an animal, a pet or a flower",
        "a photo of a plate of food",
        "a close-up photo of an object in a room",
    ),
}
# Images that show no scene at all. Their likeness to place names is noise, and gets no weight.
BLANK = (
    "a blank image of one solid colour",
    "a plain white background",
    "a completely black image",
    "random static noise",
    "a smooth colour gradient",
    "a screenshot of a text document",
)

# By the start of the Köppen code; the longest start that fits is taken.
CLIMATES = {
    "Af": "a tropical rainforest climate with lush palms",
    "A": "a tropical savanna climate",
    "BW": "an arid desert",
    "BS": "a dry steppe with scrub",
    "Cs": "a mediterranean climate with dry hills",
    "Cfb": "a mild green countryside with deciduous trees",
    "C": "a humid subtropical climate",
    "Dfc": "a boreal forest of spruce and birch",
    "D": "a continental climate with cold winters",
    "E": "treeless tundra, glaciers and ice",
}


def for_countries(atlas: Atlas) -> list[list[str]]:
    return [[wording.format(country.name) for wording in _COUNTRY] for country in atlas.countries]


def for_region(atlas: Atlas, number: int, named: bool = True) -> str:
    """Worded like a place's, because it stands in for the places that have no vector."""
    return _PLACE.format(_region_name(atlas, number, named))


def for_countryside(atlas: Atlas, number: int) -> str:
    return _COUNTRYSIDE.format(_region_name(atlas, number))


def for_place(atlas: Atlas, place: int) -> str:
    around = atlas.region_of(place).name
    if atlas.kind[place] == Kind.SIGHT:  # Captions say "Louvre, Paris", not "Île-de-France".
        cities = np.flatnonzero((atlas.population >= _CITY) & (atlas.region == atlas.region[place]))
        km = km_between(atlas.points[cities], atlas.points[place])
        if km.min(initial=np.inf) < _IN_CITY_KM:
            around = atlas.names[atlas.parent[cities[km.argmin()]]]
    parts = (atlas.names[place], around, atlas.country_of(place).name)
    return _PLACE.format(", ".join(dict.fromkeys(filter(None, parts))))


def for_climates() -> list[str]:
    return [f"a photo taken in {climate}" for climate in CLIMATES.values()]


def _region_name(atlas: Atlas, number: int, named: bool = True) -> str:
    region = atlas.regions[number]
    country = atlas.country_by_code(region.country).name
    return f"{region.name}, {country}" if region.name and named else country
