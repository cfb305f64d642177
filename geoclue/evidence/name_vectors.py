"""Embeddings of the atlas's names: shipped with an encoder, or made as they are needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoclue import storage
from geoclue.arrays import Floats, Ints, largest, totals
from geoclue.atlas.places import Atlas, Kind, load_atlas
from geoclue.encoding import prompts
from geoclue.encoding.devices import Embedder
from geoclue.encoding.texts import embed_groups, embed_texts, logit_scale

SHIPPED_FILE = "places.npz"
# Small enough that each block, widened to floats, stays in the processor's cache.
_BLOCK_ROWS = 1024
# Without shipped vectors, each photo gets these many places from each of these many countries.
_SHORTLIST_COUNTRIES, _SHORTLIST_PLACES = 3, 120
_EVERYWHERE = 4  # And these many of every country, for a prior that overrules the photo.
_MAJOR_REGIONS = 600
# A list of the user's own that is no longer than this is embedded whole.
_WHOLE_LIST = 2000


@dataclass(frozen=True)
class Packed:
    """Many vectors, as one byte for each of their main directions."""

    mean: Floats
    basis: Floats
    codes: NDArray[np.int8]

    @classmethod
    def of(cls, vectors: Floats, directions: int) -> Packed:
        mean = vectors.mean(axis=0)
        centred = vectors - mean
        basis = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :directions]
        values = centred @ basis
        step = np.abs(values).max(axis=0) / 127
        return cls(mean, basis * step, np.round(values / step).astype(np.int8))

    def likeness(self, vectors: Floats) -> Floats:
        """Products of shape (len(vectors), rows)."""
        projected, of_mean = vectors @ self.basis, (vectors @ self.mean)[:, None]
        found = np.empty((len(vectors), len(self.codes)), np.float32)
        for start in range(0, len(self.codes), _BLOCK_ROWS):
            block = self.codes[start : start + _BLOCK_ROWS].astype(np.float32)
            np.add(projected @ block.T, of_mean, out=found[:, start : start + len(block)])
        return found

    def named(self, name: str) -> dict[str, Any]:
        """As it is stored."""
        return {f"{name}_{part}": values for part, values in vars(self).items()}


class NameVectors:
    """Likeness of photos to scenes, climates, countries, regions and places."""

    def __init__(self, embedder: Embedder, atlas: Atlas) -> None:
        self._embedder, self._atlas = embedder, atlas
        self._shipped = embedder.encoder.bundle.arrays(SHIPPED_FILE, made_for(embedder)) or {}
        self.ships = bool(self._shipped)
        self.covers_atlas = self.ships and atlas.key == load_atlas().key
        self.has_surroundings = self.covers_atlas and "surroundings_codes" in self._shipped
        self._shortlists: dict[bytes, Floats] = {}

    @cached_property
    def general(self) -> dict[str, Floats]:
        """The vectors of scenes, climates and countries."""
        if self._shipped:
            return {name: self._shipped[name].astype(np.float32) for name in GENERAL}
        return {name: embed(self._embedder) for name, embed in GENERAL.items()}

    def to_countryside(self, vectors: Floats) -> Floats | None:
        """By region. Too many to embed on demand, so None without shipped vectors."""
        return self._packed("countryside").likeness(vectors) if self._shipped else None

    def to_regions(self, vectors: Floats) -> Floats:
        if self._shipped:
            return self._packed("regions").likeness(vectors)
        table, row_of_region = self._regions
        return np.take(vectors @ table.T, row_of_region, axis=1)

    def to_surroundings(self, vectors: Floats) -> Floats:
        """By place: to the names of all the places that look like it."""
        return self._packed("surroundings").likeness(vectors)

    def to_places(self, vectors: Floats) -> tuple[Floats, Floats, Ints | None]:
        """By region, and values with which is each place's: its own name's, or its region's."""
        atlas = self._atlas
        regions = self.to_regions(vectors)
        if self.covers_atlas:
            return (
                regions,
                np.hstack([self._packed("places").likeness(vectors), regions]),
                self._rows,
            )
        places = np.take(regions, atlas.region, axis=1)
        for vector, row in zip(vectors, places, strict=True):
            for shortlist in self._shortlist(vector):
                row[shortlist] = self._embed(shortlist) @ vector
        return regions, places, None

    def likeness_to_text(self, vector: Floats) -> Floats:
        """How much a text resembles each place's region, in deviations from the mean."""
        regions = self.to_countryside(vector)
        if regions is None:
            regions = self.to_regions(vector)
        deviations: Floats = (regions[0] - regions.mean()) / regions.std()
        return deviations[self._atlas.region]

    def _packed(self, name: str) -> Packed:
        mean, basis, codes = (
            self._shipped[f"{name}_{part}"] for part in ("mean", "basis", "codes")
        )
        return Packed(mean, basis, codes)

    @cached_property
    def _rows(self) -> Ints:
        count = len(self._shipped["places_codes"])
        rows = count + self._atlas.region
        rows[self._shipped.get("named", slice(count))] = np.arange(count)
        return rows

    @cached_property
    def _regions(self) -> tuple[Floats, Ints]:
        """Vectors, and each region's row. A minor region takes the name of its country."""
        atlas = load_atlas()
        standing = totals(atlas.region, _renown(atlas) + atlas.area_km2 / 5000)
        major = set(largest(standing, _MAJOR_REGIONS).tolist())
        texts = [prompts.for_region(atlas, n, n in major) for n in range(len(atlas.regions))]
        distinct, rows = np.unique(texts, return_inverse=True)
        return embed_texts(self._embedder, distinct.tolist(), "region names"), rows

    @cached_property
    def logit_scale(self) -> float:
        return logit_scale(self._embedder.encoder)

    def _shortlist(self, vector: Floats) -> list[Ints]:
        """Follows from the photo alone, so neither priors nor what is cached change its evidence.

        It is drawn country by country, so that later photos there find their names embedded.
        """
        if len(self._atlas) <= _WHOLE_LIST:
            return [np.arange(len(self._atlas))]
        ranked, everywhere, log_renown = self._best_known
        scores = log_renown + self.logit_scale * (self.general["countries"] @ vector)
        likeliest = (ranked[country] for country in largest(scores, _SHORTLIST_COUNTRIES))
        return [places for places in (everywhere, *likeliest) if len(places)]

    @cached_property
    def _best_known(self) -> tuple[list[Ints], Ints, Floats]:
        """Each country's places, the few of all countries, and each country's log-renown."""
        atlas, renown = self._atlas, _renown(self._atlas)
        order = np.argsort(-renown, kind="stable")
        order = order[atlas.kind[order] != Kind.RURAL]
        countries = atlas.country[order]
        ranked: list[Ints] = [
            order[countries == n][:_SHORTLIST_PLACES] for n in range(len(atlas.countries))
        ]
        log_renown = np.log(totals(atlas.country, renown, len(ranked)) + 1e-300)
        return ranked, np.concatenate([own[:_EVERYWHERE] for own in ranked]), log_renown

    def _embed(self, places: Ints) -> Floats:
        if (key := places.tobytes()) not in self._shortlists:
            texts = [prompts.for_place(self._atlas, place) for place in places]
            self._shortlists[key] = embed_texts(self._embedder, texts, "place names")
        return self._shortlists[key]


def embed_atlas(embedder: Embedder, named: int) -> tuple[Ints, dict[str, Floats]]:
    """The sights and the best-known towns, and the vectors of these and all other kinds of name."""
    atlas = load_atlas()
    order = np.lexsort((-_renown(atlas), atlas.kind != Kind.SIGHT))
    places, regions = order[atlas.kind[order] != Kind.RURAL][:named], range(len(atlas.regions))
    texts = {
        "places": [prompts.for_place(atlas, int(place)) for place in places],
        "regions": [prompts.for_region(atlas, number) for number in regions],
        "countryside": [prompts.for_countryside(atlas, number) for number in regions],
    }
    general = {name: embed(embedder) for name, embed in GENERAL.items()}
    return places, general | {name: embed_texts(embedder, own, name) for name, own in texts.items()}


def _renown(atlas: Atlas) -> Floats:
    renown: Floats = (atlas.photos + 0.1) * (1 + atlas.fame) + atlas.population / 100_000
    return renown


def made_for(embedder: Embedder) -> str:
    return storage.fingerprint(embedder.encoder.key, load_atlas().key, prompts.VERSION)


_SCENES = [*(text for texts in prompts.SCENES.values() for text in texts), *prompts.BLANK]
GENERAL: dict[str, Callable[[Embedder], Floats]] = {
    "scenes": lambda embedder: embed_texts(embedder, _SCENES, "kinds of scene"),
    "climates": lambda embedder: embed_texts(embedder, prompts.for_climates(), "climates"),
    "countries": lambda embedder: embed_groups(
        embedder, prompts.for_countries(load_atlas()), "country names"
    ),
}
