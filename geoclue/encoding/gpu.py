"""Runs a tower on a CUDA or Apple GPU, through torch in half precision."""

from collections import defaultdict
from collections.abc import Sequence
from threading import Lock
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from geoclue import progress
from geoclue.arrays import Floats
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.towers import Side, load_tower
from geoclue.errors import ModelError


def is_available(device: str) -> bool:
    return torch.cuda.is_available() if device == "cuda" else torch.backends.mps.is_available()


class TorchTower:
    """A tower in fp16. The weights load on first use, so a run on cached photos skips them."""

    batch_size = 32
    precision = "fp16"

    def __init__(self, encoder: Encoder, side: Side, device: str) -> None:
        self._encoder, self._side, self._device = encoder, side, device
        self._tower: torch.nn.Module | None = None
        self._turn = Lock()

    def embed(self, inputs: Sequence[NDArray[Any]], alone: bool) -> Floats:
        rows_by_length = defaultdict(list)  # Texts need not be padded, so their lengths differ.
        for row, one in enumerate(inputs):
            rows_by_length[len(one)].append(row)
        vectors: dict[int, Floats] = {}
        for rows in rows_by_length.values():
            batch = torch.from_numpy(np.stack([inputs[row] for row in rows]))
            vectors.update(zip(rows, self._run(batch), strict=True))
        return np.stack([vectors[row] for row in range(len(inputs))])

    def _run(self, batch: torch.Tensor) -> Floats:
        try:
            with self._turn:
                vectors = self._forward(batch)
                if not np.isfinite(vectors).all():
                    progress.notice(f"{self._encoder.name} overflows in fp16; using fp32.")
                    self._tower = load_tower(self._encoder, self._side).to(self._device)
                    vectors = self._forward(batch)
                return vectors
        except torch.OutOfMemoryError as error:
            raise ModelError("The GPU is out of memory; free some or use --device cpu.") from error

    def _forward(self, batch: torch.Tensor) -> Floats:
        if self._tower is None:
            self._tower = load_tower(self._encoder, self._side).to(self._device, torch.float16)
        with torch.inference_mode():
            vectors: Floats = self._tower(batch.to(self._device)).float().cpu().numpy()
        return vectors
