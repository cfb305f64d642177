"""Rounds on photos whose places are known: hints, scores, and what was confused with what."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geoclue.answers.answer import Answer
from geoclue.atlas.borders import countries_at
from geoclue.atlas.geometry import km_between, to_points
from geoclue.atlas.places import Position, load_atlas
from geoclue.clues import facts
from geoclue.datasets.layouts import read_dataset
from geoclue.errors import GeoclueError
from geoclue.evaluation.metrics import geoscore
from geoclue.observation import Observation
from geoclue.photos.crops import Box
from geoclue.photos.opening import open_photo
from geoclue.things import rates
from geoclue.workbench.bench import Bench

_MOST_HINTS = 4


@dataclass(frozen=True)
class Place:
    country: str
    position: Position | None

    @classmethod
    def at(cls, lat: float, lon: float) -> Place:
        return cls(countries_at(np.array([lat]), np.array([lon]))[0], (lat, lon))

    @classmethod
    def of(cls, answer: Answer) -> Place:
        return cls(answer.countries[0].code, (answer.pin.lat, answer.pin.lon))

    @property
    def name(self) -> str:
        return load_atlas().country_by_code(self.country).name


@dataclass(frozen=True)
class Score:
    country: str
    is_right: bool
    km: int | None
    points: int
    """As GeoGuessr gives them; where only the country is known, all or none."""

    @classmethod
    def of(cls, guess: Place, truth: Place) -> Score:
        is_right = guess.country == truth.country
        if truth.position is None or guess.position is None:
            return cls(guess.name, is_right, None, round(geoscore(0.0)) * is_right)
        km = float(km_between(to_points(*guess.position)[None], to_points(*truth.position))[0])
        return cls(guess.name, is_right, round(km), round(geoscore(km)))


@dataclass(frozen=True)
class Hint:
    text: str
    box: Box | None = None


def known_places(bench: Bench, folders: Sequence[str]) -> dict[int, Place]:
    """By the labels of these folders, or else by each file's own position."""
    labelled, found = {}, {}
    for folder in filter(os.path.isdir, folders):
        with suppress(GeoclueError):
            for photo in read_dataset(folder).photos:
                labelled[Path(photo.file).resolve()] = Place(photo.country, photo.position)
    for number, spot in list(bench.spots.items()):
        # A dropped file is a subclass of str, and its name is no path here.
        if type(file := spot.files[0]) is str and Path(file).resolve() in labelled:
            found[number] = labelled[Path(file).resolve()]
            continue
        with suppress(GeoclueError), open_photo(file) as opened:
            if (own := opened.metadata()).lat is not None and own.lon is not None:
                found[number] = Place.at(own.lat, own.lon)
    return found


def hints(observation: Observation, truth: Place) -> list[Hint]:
    """What is seen and fits the true country, from what says least to what says most."""
    number, clues = load_atlas().country_number[truth.country], {}
    for one in sorted(observation.photo.things, key=lambda own: own.chance):
        if rates.is_typical(one.thing, truth.country):
            clues[one.thing] = Hint(
                facts.where_common(one.thing, truth.country), None if one.frame else one.box
            )
    telling = sorted(
        clues, key=lambda name: rates.rates_of(name)[number] / rates.rates_of(name).mean()
    )
    continent = load_atlas().country_by_code(truth.country).continent
    return [*(clues[name] for name in telling[-_MOST_HINTS:]), Hint(f"It is in {continent}.")]
