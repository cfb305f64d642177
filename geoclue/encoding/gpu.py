"""Runs a tower on a CUDA or Apple GPU, through torch in half precision."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from geoclue import progress
from geoclue.arrays import Floats
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.loading import first_line, quietly
from geoclue.encoding.towers import Side, load_tower
from geoclue.errors import ModelError


def problem_with(device: str) -> str | None:
    """Why this torch cannot use the device. It calls a GPU available that it has no code for."""
    with quietly():
        if not (torch.cuda if device == "cuda" else torch.backends.mps).is_available():
            return f"torch {torch.__version__} finds no {device} device that it can use"
        try:
            _try_out(device)
        except RuntimeError as error:
            return f"torch {torch.__version__} cannot run on this GPU ({first_line(error)})"
    return None


def _try_out(device: str) -> None:
    """torch's own kernels, its matrix products and its convolutions each support other GPUs."""
    ones = torch.ones(1, 1, 8, 8, dtype=torch.float16).to(device)
    torch.conv2d(ones @ (ones + ones), ones).cpu()


@contextmanager
def gpu_errors(device: str) -> Iterator[None]:
    """torch raises a plain `RuntimeError` for most that goes wrong there."""
    try:
        yield
    except RuntimeError as error:
        if "out of memory" in str(error).lower():
            raise ModelError("The GPU is out of memory; free some or use --device cpu.") from error
        if device == "cpu":
            raise
        raise ModelError(f"The GPU failed ({first_line(error)}); use --device cpu.") from error


class GpuRunner:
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
        with self._turn, gpu_errors(self._device):
            vectors = self._forward(batch)
            if not np.isfinite(vectors).all():
                progress.notice(f"{self._encoder.name} overflows in fp16; using fp32.")
                self._tower = load_tower(self._encoder, self._side).to(self._device)
                vectors = self._forward(batch)
            return vectors

    def _forward(self, batch: torch.Tensor) -> Floats:
        if self._tower is None:
            self._tower = load_tower(self._encoder, self._side).to(self._device, torch.float16)
        with torch.inference_mode():
            vectors: Floats = self._tower(batch.to(self._device)).float().cpu().numpy()
        return vectors
