"""A trained model's folder: safetensors, a description with its clues, and a card."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from geoclue import storage
from geoclue.arrays import Floats, unit
from geoclue.atlas.places import load_atlas
from geoclue.clues.clue import LEAST_PUSH, Clue, ClueSet, ShownClue
from geoclue.encoding.photos import EmbeddedPhoto
from geoclue.errors import ModelError
from geoclue.models.head import Head

FORMAT = 1
DESCRIPTION, WEIGHTS, CARD = "geoclue-model.json", "model.safetensors", "README.md"
BACKBONE = "backbone.safetensors"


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
    """How it was made. Nothing in it affects an answer."""

    @classmethod
    def load(cls, folder: Path) -> "TrainedModel":
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        if not (folder / DESCRIPTION).is_file():
            raise ModelError(f"{folder} is not a trained model: it has no {DESCRIPTION}.")
        try:
            stored = json.loads((folder / DESCRIPTION).read_bytes())
            if stored["format"] != FORMAT:
                raise ModelError(f"{folder} has format {stored['format']}; upgrade geoclue.")
            clues = stored["clues"] | {"clues": [Clue(**one) for one in stored["clues"]["clues"]]}
            model = cls(
                [Input(**one) for one in stored["inputs"]],
                [load_atlas().country_by_code(code).code for code in stored["countries"]],
                stored["shares"],
                ClueSet(**clues),
                Head(**load_file(folder / WEIGHTS)),
                stored["facts"],
            )
            if model.head.from_clues.shape != (len(model.shares), len(model.clues.clues)):
                raise ValueError("its two files do not belong together")
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise ModelError(f"The model in {folder} is damaged ({error}).") from error
        return model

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
        }
        with storage.replacing(folder / DESCRIPTION) as draft:
            draft.write_text(json.dumps(described))

    def attended(
        self, attention: Floats, country: str, other: str | None, leads: bool
    ) -> list[ShownClue]:
        """The clues about `country` that the model attends to most, if it attends to any."""
        about = self._rows.get(country, [])
        # What both countries share does not speak for the runner-up against the leader.
        shared = set() if leads else set(self._rows.get(other or "", []))
        rows = [row for row in about if attention[row] > 0 and row not in shared]
        rows = sorted(rows, key=lambda row: -attention[row])[: 2 + leads]
        scores = 1 / (1 + np.exp(-attention))
        moved = False
        if {country, other} <= set(self.countries):
            own, rival = (
                self.head.from_clues[self.countries.index(str(c))] for c in (country, other)
            )
            moved = bool((own - rival)[about] @ np.maximum(scores[about] - 0.5, 0) >= LEAST_PUSH)
        source = f"{self.clues.label}, attended by the model"
        return [
            self.clues.clues[row].shown(country, source, float(scores[row]), moved) for row in rows
        ]

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        clues = list(enumerate(self.clues.clues))
        return {code: [n for n, one in clues if code in one.countries] for code in self.countries}


def joined(photos: Sequence[EmbeddedPhoto], inputs: Sequence[Input]) -> list[Floats]:
    """One file's features for each input, with a row for each view."""
    parts = [
        unit(p.features) if i.unit else p.features for p, i in zip(photos, inputs, strict=True)
    ]
    if len({len(part) for part in parts}) > 1:  # Encoders of other sizes may keep other frames.
        return [part.mean(axis=0, keepdims=True) for part in parts]
    return parts
