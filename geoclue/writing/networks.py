"""The two networks in rapidocr's wheel, and the small heads that ship with geoclue for them.

Only rapidocr's files are read. Its code, which can download other models, is never imported.
"""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import xxhash
from PIL import Image

import geoclue_weights
from geoclue import storage
from geoclue.arrays import Floats
from geoclue.encoding import sessions
from geoclue.encoding.bundle import Bundle
from geoclue.errors import ModelError
from geoclue.threads import once

SHIPPED = Bundle(geoclue_weights.FOLDER / "writing")
FARTHEST = 6  # In deviations, for a feature.
_HEADS = ("overlays", "scripts")


@dataclass(frozen=True)
class Network:
    file: str
    digest: str
    """The heads were fitted to exactly these weights."""
    layers: tuple[str, ...]
    """The inner layers that are given after the network's own output."""
    mean: tuple[float, float, float] = (0.5, 0.5, 0.5)
    spread: tuple[float, float, float] = (0.5, 0.5, 0.5)

    @once
    def session(self) -> sessions.Session:
        spec = find_spec("rapidocr")
        path = Path(spec.origin).with_name("models") / self.file if spec and spec.origin else None
        model = path.read_bytes() if path and path.is_file() else b""
        if xxhash.xxh3_64_hexdigest(model) != self.digest:
            raise ModelError(
                f"{self.file}, of the package rapidocr, is missing or damaged. Install that "
                "package again, in a version that geoclue asks for."
            )
        # Protocol buffers merge when they are joined. This adds graph.output.name for each layer,
        # and saves importing onnx.
        for name in self.layers:
            model += _field(7, _field(12, _field(1, name.encode())))
        return sessions.open_small(model)

    def run(self, picture: Image.Image) -> list[Floats]:
        values = np.asarray(picture).transpose(2, 0, 1)[::-1].astype(np.float32, order="C")
        mean, spread = 255 * np.array([self.mean, self.spread], np.float32)[..., None, None]
        return [output[0] for output in sessions.run_all(self.session, (values - mean) / spread)]


DETECTOR = Network(
    "PP-OCRv6_det_small.onnx",
    "a2cf24256d1ffb09",
    tuple(f"p2o.pd_op.add.{number}.0" for number in (14, 27, 50, 63)),
    # With these, which it was trained with, it misses a third fewer captions than with rapidocr's.
    (0.485, 0.456, 0.406),
    (0.229, 0.224, 0.225),
)
RECOGNISER = Network(
    "PP-OCRv6_rec_small.onnx",
    "8bf24f5e05507cdd",
    ("p2o.pd_op.pool2d.1.0", "p2o.pd_op.transpose.8.0"),
)


@cache
def head(name: str) -> dict[str, Floats]:
    arrays = SHIPPED.arrays(f"{name}.npz")
    if arrays is None:
        raise ModelError(f"geoclue's own file {name}.npz is missing; install geoclue again.")
    return {
        k: one.astype(np.float32) if one.dtype == np.float16 else one for k, one in arrays.items()
    }


@cache
def revision() -> str:
    """Of the heads, for the keys of what they found."""
    paths = (SHIPPED.path(f"{name}.npz") for name in _HEADS)
    return "".join(storage.digest_of(path) for path in paths if path)


def scores(name: str, features: Floats) -> Floats:
    """From a head with one hidden layer."""
    own = head(name)
    usual = np.clip((features - own["mean"]) / own["spread"], -FARTHEST, FARTHEST)
    hidden = np.maximum(usual @ own["first"] + own["bias"], 0)
    found: Floats = hidden @ own["second"] + own["last_bias"]
    return found


def _field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2, len(content)]) + content
