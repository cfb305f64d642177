"""A trained model's folder: safetensors, a description with its clues, and a card."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from geoclue import progress, storage
from geoclue.arrays import Floats
from geoclue.atlas.places import load_atlas
from geoclue.clues.clue import LEAST_PUSH, ClueSet, Match
from geoclue.errors import ModelError
from geoclue.models.head import Head

FORMAT = 1
DESCRIPTION, WEIGHTS, CARD = "geoclue-model.json", "model.safetensors", "README.md"
BACKBONE = "backbone.safetensors"
FILES = (BACKBONE, CARD, WEIGHTS, DESCRIPTION)
_FEW_PHOTOS = 10
_ELSEWHERE = 0.01  # At 0.1, a model of Europe lost 3 points on its own val photos.
# Nine in ten of a street model's own val photos lie within it, and few tourists' photos do.
_USUAL_DISTANCE = 1.2


@dataclass(frozen=True)
class Input:
    """One of the image embeddings that a model reads."""

    encoder: str
    revision: str
    unit: bool = False
    """Whether it is scaled to length one first."""
    tuned: bool = False
    """Whether the model brings its own weights for this encoder."""
    probe: list[float] | None = None
    """The start of the encoder's embedding of a generated picture."""


@dataclass(frozen=True)
class TrainedModel:
    inputs: list[Input]
    countries: list[str]
    shares: list[float]
    """Of each country in training, after any class weights."""
    clues: ClueSet
    head: Head
    facts: dict[str, Any]
    """How it was made, and how it did on its val photos."""

    @cached_property
    def earned(self) -> float:
        """From 0 to 1: much only for many val photos, on which it clearly beat guessing."""
        if "val_photos" not in self.facts:  # The authors' release, on published figures.
            return 1.0
        count, chance = self.facts["val_photos"], min(max(self.shares), 0.99)
        lead = (self.facts["val_top"][0] / 100 - chance) / np.sqrt(chance * (1 - chance) / count)
        return float(np.clip(lead / 2, 0, 1) * count / (count + _FEW_PHOTOS))

    @cached_property
    def elsewhere(self) -> float:
        """The chance of a country that it lacks, which few val photos cannot rule out."""
        return max(_ELSEWHERE, 2 / (self.facts.get("val_photos", np.inf) + _FEW_PHOTOS))

    def familiarity(self, inputs: Sequence[Floats]) -> Floats:
        """For each view, from 0 to 1: how much it is like the photos that the model saw."""
        if (distance := self.head.distance(inputs)) is None:
            return np.ones(len(inputs[0]))
        usual = max(_USUAL_DISTANCE, self.facts.get("val_distance", 0))
        return np.interp(distance, [usual, 1.2 * usual], [1, 0])

    def scores(self, inputs: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
        """The logits of the countries and of the clues, and the familiarity."""
        try:
            return *self.head.forward(inputs), self.familiarity(inputs)
        except ValueError as error:
            raise ModelError(
                "The trained model is damaged: its weights do not fit its encoders."
            ) from error

    @classmethod
    def load(cls, folder: Path) -> TrainedModel:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        if not (folder / DESCRIPTION).is_file():
            raise ModelError(f"{folder} is not a trained model: it has no {DESCRIPTION}.")
        try:
            stored = json.loads((folder / DESCRIPTION).read_bytes())
            if stored["format"] != FORMAT:
                raise ModelError(f"{folder} has format {stored['format']}; upgrade geoclue.")
            for name, digest in stored.get("digests", {}).items():
                if name in FILES and storage.digest_of(folder / name) != digest:
                    raise ValueError(f"{name} has changed since training")
            model = cls(
                [Input(**one) for one in stored["inputs"]],
                [load_atlas().country_by_code(code).code for code in stored["countries"]],
                stored["shares"],
                ClueSet.from_record(stored["clues"]),
                Head(**load_file(folder / WEIGHTS)),
                stored["facts"],
            )
            model._check()
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            ArithmeticError,
            RecursionError,
            SafetensorError,
        ) as error:
            raise ModelError(
                f"The model in {folder} is damaged ({error}); copy or train it again."
            ) from error
        if "photos" in model.facts:
            progress.notice(
                f"The model in {folder} can give away where its training photos were taken. Before "
                "you share it, clean it as geoclue's changelog says."
            )
        return model

    def _check(self) -> None:
        countries, clues, head = len(self.countries), len(self.clues.clues), self.head
        shapes = len(self.shares), len(head.weight), len(head.bias), len(head.attention)
        if (*shapes, *head.from_clues.shape) != (*[countries] * 3, clues, countries, clues):
            raise ValueError("its two files do not belong together")
        names = [text for one in self.inputs for text in (one.encoder, one.revision)]
        probes = [value for one in self.inputs for value in one.probe or ()]
        numbers = [*self.shares, *probes, self.earned, self.facts.get("val_distance", 0)]
        if {type(name) for name in names} != {str} or min(self.shares) <= 0:
            raise ValueError("its description makes no sense")
        if not all(
            np.isfinite(values).all() for values in (np.array(numbers), *head.tensors().values())
        ):
            raise ValueError("some weights are not numbers")
        if head.deviation is not None and head.deviation.min() <= 0:
            raise ValueError("some weights are lost")

    def save(self, folder: Path) -> None:
        """The description comes last, since it is what makes a folder a model."""
        from safetensors.numpy import save

        with storage.replacing(folder / WEIGHTS) as draft:
            draft.write_bytes(save(self.head.tensors()))
        described = {
            "format": FORMAT,
            "inputs": [asdict(one) for one in self.inputs],
            "countries": self.countries,
            "shares": self.shares,
            "clues": asdict(self.clues),
            "facts": self.facts,
            "digests": {
                name: storage.digest_of(folder / name)
                for name in (WEIGHTS, BACKBONE)
                if (folder / name).exists()
            },
        }
        with storage.replacing(folder / DESCRIPTION) as draft:
            draft.write_text(json.dumps(described))

    def attended(self, attention: Floats, country: str, other: str | None) -> list[Match]:
        """The clues about `country` that the model attends to."""
        about, scores, moved = self._rows.get(country, []), 1 / (1 + np.exp(-attention)), False
        if other and {country, other} <= set(self.countries):
            own, rival = (self.head.from_clues[self.countries.index(c)] for c in (country, other))
            moved = bool((own - rival)[about] @ np.maximum(scores[about] - 0.5, 0) >= LEAST_PUSH)
        source = f"{self.clues.label}, attended by the model"
        rows = sorted((row for row in about if attention[row] > 0), key=lambda r: -attention[r])
        return [Match(self.clues.clues[row], source, float(scores[row]), moved) for row in rows]

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        clues = list(enumerate(self.clues.clues))
        return {code: [n for n, one in clues if code in one.countries] for code in self.countries}


def aligned(features: Sequence[Floats]) -> list[Floats]:
    """With as many rows by each encoder. Those of other sizes may keep other frames of a video."""
    if len({len(rows) for rows in features}) > 1:
        return [rows.mean(axis=0, keepdims=True) for rows in features]
    return list(features)
