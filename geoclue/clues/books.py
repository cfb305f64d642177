"""A clue set with one encoder's embeddings of it."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from geoclue import registry, storage
from geoclue.arrays import Floats, Ints, unit
from geoclue.atlas.places import load_atlas
from geoclue.clues import library
from geoclue.clues.clue import ClueSet
from geoclue.clues.importing import open_clues
from geoclue.encoding.devices import Embedder
from geoclue.encoding.texts import embed_texts
from geoclue.things.phrases import Spoken, things_in

# Raise this when the same text would give other clues.
PIPELINE = 1
# A clue about more countries than a large continent has speaks for none of them.
_WIDEST_CLUE = 70
_WORDING = "a photo showing {}"
_SHARPNESS = 60  # How much a country's best-matching clues outweigh its others.


class ClueBook:
    """Without ready-made `vectors`, a country's clues are embedded when first asked for."""

    def __init__(
        self, clue_set: ClueSet, embedder: Embedder, vectors: Floats | None = None
    ) -> None:
        self.clue_set, self._embedder, self._vectors = clue_set, embedder, vectors
        self._by_country: dict[str, tuple[Ints, Floats]] = {}
        self._attached: dict[str, dict[int, Spoken]] = {}

    @cached_property
    def revision(self) -> str:
        return self.clue_set.revision

    def about(self, country: str) -> tuple[Ints, Floats] | None:
        """The positions of a country's clues in the set, and their vectors."""
        if not (rows := self._rows.get(country)):
            return None
        if country not in self._by_country:
            vectors = self._embed(rows) if self._vectors is None else self._vectors[rows]
            self._by_country[country] = np.array(rows), vectors
        return self._by_country[country]

    def attached(self, country: str) -> dict[int, Spoken]:
        """By position, those of a country's clues that speak of things of the vocabulary."""
        if country not in self._attached:
            clues = self.clue_set.clues
            found = {row: things_in(clues[row].description) for row in self._rows.get(country, ())}
            self._attached[country] = {row: own for row, own in found.items() if own.things}
        return self._attached[country]

    def embed_all(self) -> Floats:
        if self._vectors is None:
            self._vectors = self._embed(list(range(len(self.clue_set.clues))))
        return self._vectors

    def by_country(self, photos: Floats) -> Floats:
        """Evidence: a soft maximum of each country's clues, where many count no more than few."""
        atlas = load_atlas()
        evidence = np.zeros((len(photos), len(atlas.countries)), np.float32)
        if self._rows:
            rows, sizes, numbers = self._runs
            likeness = (photos @ self.embed_all().T).take(rows, axis=1)
            weights = np.exp(_SHARPNESS * (likeness - likeness.max(axis=1, keepdims=True)))
            means = np.add.reduceat(weights, np.cumsum(sizes) - sizes, axis=1) / sizes
            scores = np.log(means + 1e-30) / _SHARPNESS
            # A country without clues is left at the average.
            evidence[:, numbers] = scores - scores.mean(axis=1, keepdims=True)
        return evidence

    @cached_property
    def _runs(self) -> tuple[Ints, Ints, Ints]:
        """The clues country by country, how many each has, and those countries' numbers."""
        runs, number = list(self._rows.values()), load_atlas().country_number
        numbers = np.array([number[code] for code in self._rows])
        return np.concatenate(runs), np.array([len(run) for run in runs]), numbers

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, clue in enumerate(self.clue_set.clues):
            if clue.description and len(clue.countries) <= _WIDEST_CLUE:
                for country in clue.countries:
                    rows[country].append(row)
        return dict(rows)

    def _embed(self, rows: list[int]) -> Floats:
        texts = [_WORDING.format(self.clue_set.clues[row].description) for row in rows]
        return embed_texts(self._embedder, texts, f"clues of {self.clue_set.name}")


def open_book(source: str, embedder: Embedder) -> ClueBook:
    spec = registry.installed().clue_sources.specs.get(source)
    if spec is None or spec.revision is None:
        return ClueBook(open_clues(source), embedder)
    revision = _revision(source, embedder)
    # Not once someone has edited the source.
    if file := embedder.encoder.bundle.arrays(shipped_name(source), revision):
        vectors = unit(file["codes"].astype(np.float32) * file["steps"])
        return ClueBook(library.from_json(file["clues"].tobytes()), embedder, vectors)
    text = storage.remembered(("clues", revision), lambda: library.to_json(open_clues(source)))
    return ClueBook(library.from_json(text.encode()), embedder)


def shipped_name(source: str) -> str:
    return f"clues-{source}.npz"


def write_shipped(source: str, embedder: Embedder) -> None:
    """Tag and embed a built-in source, for an encoder to ship."""
    clue_set = open_clues(source)
    vectors = ClueBook(clue_set, embedder).embed_all()
    steps = np.abs(vectors).max(axis=0) / 127
    arrays = {
        "clues": np.frombuffer(library.to_json(clue_set).encode(), np.uint8),
        "codes": np.round(vectors / steps).astype(np.int8),
        "steps": steps,
    }
    embedder.encoder.bundle.write(shipped_name(source), arrays, _revision(source, embedder))


def _revision(source: str, embedder: Embedder) -> str:
    revision = registry.installed().clue_sources.get(source).revision
    assert revision is not None
    return storage.fingerprint(revision(), embedder.encoder.key, load_atlas().key, PIPELINE)
