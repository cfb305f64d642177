"""The vectors of places: each one's own name, and the names of all that look like it."""

from pathlib import Path
from typing import Any

import numpy as np

import geoclue
from bundle_parts.locations import location_vectors
from geoclue.atlas.places import Kind
from geoclue.encoding.devices import Embedder
from geoclue.encoding.texts import embed_texts
from geoclue.evidence import name_vectors
from geoclue.evidence.name_vectors import GENERAL, Packed

NAMED = 9000  # On val photos, 6,000 do as well.
DIRECTIONS = {"places": 640, "regions": 256, "countryside": 192, "surroundings": 160}
RIDGE = 0.3
BARE_NAME_SHARE = 0.6


def write(embedder: Embedder, sources: Path) -> None:
    """A name also resembles photos by its spelling and meaning. Predicting its vector from the
    position's keeps only what goes with how the place looks, and serves places without a name too.
    """
    atlas, (named, vectors) = geoclue.load_atlas(), name_vectors.embed_atlas(embedder, NAMED)
    locations = location_vectors(sources, atlas.lat.astype(float), atlas.lon.astype(float))
    locations -= locations[named].mean(axis=0)
    gram = locations[named].T @ locations[named]
    gram += RIDGE * gram.diagonal().mean() * np.eye(len(gram), dtype=np.float32)
    mapping = np.linalg.solve(gram, locations[named].T @ vectors["places"])
    vectors["surroundings"] = locations @ mapping
    # In a sentence about visiting, the Taj Mahal is little more than Agra. Its bare name is itself.
    is_sight = atlas.kind[named] == Kind.SIGHT
    bare = embed_texts(embedder, [atlas.names[place] for place in named[is_sight]], "sights")
    difference = bare - vectors["places"][is_sight]
    vectors["places"][is_sight] += BARE_NAME_SHARE * (difference - difference.mean(axis=0))
    arrays: dict[str, Any] = {name: vectors[name].astype(np.float16) for name in GENERAL}
    for name, directions in DIRECTIONS.items():
        arrays |= Packed.of(vectors[name], directions).named(name)
    arrays["named"] = named.astype(np.int32)
    embedder.encoder.bundle.write(
        name_vectors.SHIPPED_FILE, arrays, name_vectors.made_for(embedder)
    )
