"""GeoCLIP's vector for each position: what it learnt from 4.7 million Flickr photos taken there.

Only the weights in the geoclip wheel (MIT) are read. None of its code runs.
"""

from pathlib import Path

import numpy as np

from geoclue.arrays import Floats, unit
from geoclue.encoding.checkpoints import read_tensors

_WEIGHTS = "geoclip/model/weights/location_encoder_weights.pth"
_EQUAL_EARTH = np.polynomial.Polynomial([0, 1.340264, 0, -0.081106, 0, 0, 0, 0.000893, 0, 0.003796])
_TO_UNIT_SQUARE = 66.50336 / 180


def location_vectors(sources: Path, lat: Floats, lon: Floats) -> Floats:
    """Three small networks read waves over the map, each of another length, and are added up."""
    weights = {name: one.numpy() for name, one in read_tensors(sources / _WEIGHTS).items()}

    def linear(values: Floats, name: str) -> Floats:
        found: Floats = values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
        return found

    angle = np.arcsin(np.sqrt(3) / 2 * np.sin(np.radians(lat)))
    across = 2 * np.radians(lon) * np.cos(angle) / (np.sqrt(3) * _EQUAL_EARTH.deriv()(angle))
    on_map, parts = np.stack([across, _EQUAL_EARTH(angle)], axis=1) * _TO_UNIT_SQUARE, []
    for network in ("LocEnc0", "LocEnc1", "LocEnc2"):
        phases = 2 * np.pi * on_map @ weights[f"{network}.capsule.0.b"].T
        values = np.hstack([np.cos(phases), np.sin(phases)]).astype(np.float32)
        for layer in (1, 3, 5):
            values = np.maximum(linear(values, f"{network}.capsule.{layer}"), 0)
        parts.append(linear(values, f"{network}.head.0"))
    return unit(np.sum(parts, axis=0))
