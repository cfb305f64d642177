"""How likely a photo is to have been taken near each album photo that looks like it."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from geoclue import Atlas, Floats

WEIGHTS = Path(__file__).with_name("weights.json")
"""By encoder: for each reach, a weight for each measure. build_album.py fits them."""
REACHES_KM = np.array([12, 150, 900], np.float32)
NEIGHBOURS, SUREST = 12, 9  # The second is in log-odds.
_DOUBT = 1e-7  # A share of even belief, so that a copy can overturn an answer that was sure.
_A_COPY = 0.97  # For an encoder without fitted weights, only this counts.


@dataclass(frozen=True)
class Neighbours:
    numbers: list[int]
    measures: Floats
    """By neighbour, reach and measure."""
    beliefs: Floats
    """By neighbour, reach and place: the belief if the photo is within that reach of it."""

    @classmethod
    def of(
        cls, likeness: Floats, positions: Floats, belief: Floats, street_share: float, atlas: Atlas
    ) -> Neighbours:
        """A photo that is left out has a likeness of minus infinity."""
        count = int(np.isfinite(likeness).sum())
        numbers = np.argpartition(-likeness, min(NEIGHBOURS, count) - 1)[: min(NEIGHBOURS, count)]
        numbers = numbers[np.argsort(-likeness[numbers], kind="stable")]
        own, belief = likeness[numbers], (belief + _DOUBT / len(belief)).astype(np.float32)
        spots = positions[numbers].tolist()
        near = np.array([nearness(atlas, lat, lon, REACHES_KM) for lat, lon in spots]) * belief
        held = near.sum(axis=2)
        each = [
            np.ones(len(own)), own, *(np.maximum(own - knee, 0) for knee in (0.7, 0.8, 0.9)),
            own - own.mean(), own - own[0], np.full(len(own), np.log(count)),
            street_share * np.ones(len(own)), street_share * own,
            street_share * np.maximum(own - 0.9, 0),
        ]  # fmt: skip
        alike = np.repeat(np.stack(each, axis=1)[:, None], len(REACHES_KM), axis=1)
        fits = np.log(np.maximum(held, 1e-6))[..., None] / 10
        measures = np.concatenate(
            [alike, fits, fits * own[:, None, None], fits * street_share], axis=2
        )
        return cls(numbers.tolist(), measures, near / held[..., None])

    def shares(self, encoder: str) -> Floats:
        """By neighbour and reach. What is left of 1 stays with the belief as it was."""
        if (weights := _weights().get(encoder)) is None:
            odds = 20.0 * (self.measures[..., 1] >= _A_COPY) * (REACHES_KM[0] == REACHES_KM)
        else:
            odds = np.exp(np.minimum((self.measures * weights).sum(axis=2), SUREST))
        found: Floats = odds / (1 + odds.sum())
        return found


def nearness(atlas: Atlas, lat: float, lon: float, reaches_km: Floats) -> Floats:
    """By reach and place, from 1 down to 0. In open country, the nearest place is the spot."""
    km = atlas.km_from(lat, lon).astype(np.float32)
    apart = np.square((km - km.min()) / reaches_km[:, None])
    # Exactly nothing far away: arithmetic on the tiniest numbers is very slow.
    found: Floats = np.exp(-apart, np.zeros_like(apart), where=apart < 20)
    return found


@cache
def _weights() -> dict[str, list[list[float]]]:
    weights: dict[str, list[list[float]]] = json.loads(WEIGHTS.read_bytes())
    return weights
