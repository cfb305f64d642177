"""Everything that bears on a photo, as vectors over the places, and their weighted sum."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from geoclue.arrays import Floats, Ints, softmax, totals
from geoclue.atlas.places import Atlas, Kind
from geoclue.atlas.terrain import TERRAINS
from geoclue.clues.books import ClueBook
from geoclue.locating import prompts
from geoclue.locating.calibration import Calibration
from geoclue.locating.name_vectors import NameVectors

_SCENE_SHARPNESS = 100  # About what CLIP-like models are trained with.
# In cosines. A photo unlike every scene described can resemble "blank" more by up to about 0.04;
# blank images, noise and pages of text do so by 0.065 and more.
_BLANK_LEAD = 0.05
# An image that shows no scene leaves only how much each place is photographed.
_BLANK_WEIGHTS = {"photos": 0.9}


@dataclass(frozen=True)
class Evidence:
    name: str
    """Its weight has this name in a calibration. Evidence with no weight moves nothing."""
    values: Floats
    by: Ints | None = None
    """For each place, which of the values is its own. None if there is one value a place."""

    def at(self, places: Ints | slice) -> Floats:
        return self.values[places if self.by is None else self.by[places]]


@dataclass(frozen=True)
class PhotoEvidence:
    scenes: Floats
    """The probability of each of `prompts.SCENES`, and last of showing no scene."""
    items: list[Evidence]
    likeness_to_scene: float
    """The cosine of the best general description."""
    likeness_to_close_up: float
    """The same for the descriptions of a close-up or a blank, which show no surroundings."""

    @property
    def is_blank(self) -> bool:
        return bool(self.scenes[-1] > 0.5)

    @property
    def street_share(self) -> float:
        """The probability that it was taken from a road or a street."""
        return float(self.scenes[:2].sum())

    @property
    def is_close_up(self) -> bool:
        return bool(self.scenes[list(prompts.SCENES).index("close")] > 0.8)


class EvidenceReader:
    """Reads the evidence that a photo's embedding holds about the places of an atlas."""

    def __init__(
        self,
        atlas: Atlas,
        names: NameVectors | None,
        clue_books: list[ClueBook],
        typical: list[float],
    ) -> None:
        self.atlas, self.names = atlas, names
        self.clue_books = clue_books
        """The clue sources that count as evidence."""
        self.typical = np.array(typical, np.float32) if typical else None
        """The mean embedding of many photos."""
        self._constant = []
        if names and names.covers_atlas and self.typical is not None:
            # Some names resemble every photo, and should earn nothing by that.
            [likeness] = names.to_places(self.typical[None], [])[1]
            self._constant = [Evidence("likeness to any photo", likeness)]

    def read(self, vectors: Floats, priors: list[Floats]) -> list[PhotoEvidence]:
        if self.names is None:  # Without a text side, only a trained model can read a photo.
            scenes = np.append(softmax(np.zeros(len(prompts.SCENES), np.float32)), np.float32(0))
            return [PhotoEvidence(scenes, [], 0.0, 0.0)] * len(vectors)
        atlas, general = self.atlas, self.names.general
        regions, places = self.names.to_places(vectors, priors)
        columns = [
            ("place name", places, None),
            ("region name", regions, atlas.region),
            ("country name", vectors @ general["countries"].T, atlas.country),
            ("climate", vectors @ general["climates"].T, self.climate_of_place),
        ]
        if (countryside := self.names.to_countryside(vectors)) is not None:
            columns.append(("countryside", countryside, atlas.region))
        for book in self.clue_books:
            columns.append((book.evidence_name, book.by_country(vectors), atlas.country))
        wordings = vectors @ general["scenes"].T
        close_ups = len(prompts.SCENES["close"]) + len(prompts.BLANK)  # They stand last.
        return [
            PhotoEvidence(
                scenes,
                [Evidence(name, rows[n], by) for name, rows, by in columns] + self._constant,
                float(wordings[n].max()),
                float(wordings[n, -close_ups:].max()),
            )
            for n, scenes in enumerate(_scenes(wordings))
        ]

    @cached_property
    def background(self) -> list[Evidence]:
        """Where people take photos: the evidence that is the same for every photo."""
        atlas = self.atlas
        country_photos = totals(atlas.country, atlas.photos, len(atlas.countries))
        country_places = np.bincount(atlas.country, minlength=len(atlas.countries))
        columns = {
            "photos": np.log(atlas.photos + 0.1),
            "photos nearby": np.log1p(atlas.photos_nearby),
            "country's photos": np.log(country_photos + 5)[atlas.country],
            "country's places": np.log1p(country_places)[atlas.country],
            "population": np.log1p(atlas.population / 5000),
            "land area": np.log1p(atlas.area_km2 / 200),
            "fame": atlas.fame,
            "sight": atlas.kind == Kind.SIGHT,
            "rural": atlas.kind == Kind.RURAL,
            "latitude": np.abs(atlas.lat) / 45,
            **{name: TERRAINS[name](atlas) for name in ("mountains", "highland", "coast")},
        }
        return [Evidence(name, values.astype(np.float32)) for name, values in columns.items()]

    @cached_property
    def climate_of_place(self) -> Ints:
        numbers = np.zeros(len(self.atlas), np.intp)
        for number, start in sorted(enumerate(prompts.CLIMATES), key=lambda pair: len(pair[1])):
            numbers[np.strings.startswith(self.atlas.climate, start.encode())] = number
        return numbers


def _scenes(likeness: Floats) -> Floats:
    """From likeness to each wording, the probability of each kind of scene and last of none."""
    *starts, first_blank = np.cumsum([0, *map(len, prompts.SCENES.values())])
    scenic, blank = np.split(likeness, [first_blank], axis=1)
    lead = blank.max(axis=1, keepdims=True) - scenic.max(axis=1, keepdims=True)
    is_blank = 0.5 + 0.5 * np.tanh(_SCENE_SHARPNESS * (lead - _BLANK_LEAD))
    kinds = np.add.reduceat(softmax(_SCENE_SHARPNESS * scenic), starts, axis=1)
    return np.hstack([(1 - is_blank) * kinds, is_blank])


class Scales:
    """Sums evidence with a calibration's weights, mixed by the kind of scene."""

    def __init__(self, calibration: Calibration, background: list[Evidence]) -> None:
        self._by_scene = [
            {name: w / calibration.temperature for name, w in calibration.weights[scene].items()}
            for scene in prompts.SCENES
        ] + [_BLANK_WEIGHTS]
        self._weights = cache(self._weights_of)
        weights = np.array([self._weights(item.name) for item in background], np.float32)
        self._background = weights.T @ np.stack([item.values for item in background])

    def background(self, photo: PhotoEvidence) -> Floats:
        """Log-weights from the kind of scene alone."""
        mixed: Floats = photo.scenes @ self._background
        return mixed

    def weight(self, name: str, photo: PhotoEvidence) -> float:
        return float(photo.scenes @ self._weights(name))

    def total(self, photo: PhotoEvidence) -> Floats:
        """Log-weights from what the photo shows, to add to the background."""
        total = np.zeros(self._background.shape[1], np.float32)
        sums: dict[int, tuple[Ints | None, Floats]] = {}  # Spreading over the places is the cost.
        for item in photo.items:
            if weight := self.weight(item.name, photo):
                weighted = np.float32(weight) * item.values
                if id(item.by) in sums:
                    weighted += sums[id(item.by)][1]
                sums[id(item.by)] = item.by, weighted
        for by, values in sums.values():
            total += values if by is None else values.take(by, mode="wrap")
        return total

    def _weights_of(self, name: str) -> Floats:
        return np.array([weights.get(name, 0.0) for weights in self._by_scene], np.float32)
