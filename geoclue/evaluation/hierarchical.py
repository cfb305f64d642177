"""The recipe of "Pixels to Places": the likeliest country, then one of its 30 largest cities."""

import numpy as np

from geoclue.arrays import Floats, Ints, Mask, largest
from geoclue.atlas.places import Atlas, Kind
from geoclue.encoding.devices import Embedder
from geoclue.encoding.texts import embed_texts

CITIES = 30
# The paper gives only the second; the first is StreetCLIP's, whose first stage it keeps.
COUNTRY_PROMPT = "A Street View photo in {country}."
CITY_PROMPT = "A street view photo of {country}, {city}."


def locate(
    embedder: Embedder, atlas: Atlas, vectors: Floats, allowed: list[Mask]
) -> list[tuple[list[str], int]]:
    """For each photo, the countries from likeliest down and the chosen place.

    `allowed` says, for each photo, which countries the simulated user leaves.
    """
    texts = [COUNTRY_PROMPT.format(country=country.name) for country in atlas.countries]
    likeness = vectors @ embed_texts(embedder, texts, "country names").T
    # The paper lists the 193 members of the United Nations; a user may name a territory.
    members = np.array([country.un_member for country in atlas.countries])
    rankings = []
    for scores, left in zip(likeness, allowed, strict=True):
        candidates = np.flatnonzero(left & members if (left & members).any() else left)
        rankings.append(candidates[np.argsort(-scores[candidates])])

    cities = {country: largest_cities(atlas, country) for country in {r[0] for r in rankings}}
    listed = np.concatenate(list(cities.values()))
    texts = [
        CITY_PROMPT.format(country=atlas.country_of(p).name, city=atlas.names[p]) for p in listed
    ]
    starts = np.cumsum([len(places) for places in cities.values()])[:-1]
    city_vectors = dict(
        zip(cities, np.split(embed_texts(embedder, texts, "cities"), starts), strict=True)
    )
    return [
        (
            [atlas.countries[number].code for number in ranking],
            int(cities[ranking[0]][np.argmax(city_vectors[ranking[0]] @ vector)]),
        )
        for vector, ranking in zip(vectors, rankings, strict=True)
    ]


def largest_cities(atlas: Atlas, country: int) -> Ints:
    """Without districts such as Brooklyn. A territory with no town has only its rural cells."""
    own = (atlas.country == country) & (atlas.parent == np.arange(len(atlas)))
    towns = own & (atlas.kind == Kind.TOWN)
    places = np.flatnonzero(towns if towns.any() else own)
    return places[largest(atlas.population[places].astype(float), CITIES)]
