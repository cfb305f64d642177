"""An encoder made ready to run: on which device, and through what."""

import platform
import shutil
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

from numpy.typing import NDArray

from geoclue import progress
from geoclue.arrays import Floats
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.loading import LOADING
from geoclue.errors import ModelError, UsageError
from geoclue.threads import allowed_cores

if TYPE_CHECKING:
    from geoclue.encoding.towers import Side

Device = Literal["auto", "cpu", "cuda", "mps"]

# Importing torch and moving a model to the GPU takes about as long as one core needs for this
# many photos of 224 pixels.
_GPU_START_IN_PHOTOS_A_CORE = 40


class Runner(Protocol):
    """Runs one tower of an encoder on a device. It may be called from several threads."""

    batch_size: int
    precision: str

    def embed(self, inputs: Sequence[NDArray[Any]], alone: bool) -> Floats: ...


class Embedder:
    """An encoder with its runners, which are opened when they are first needed."""

    def __init__(self, encoder: Encoder, device: Device) -> None:
        self.encoder, self._device = encoder, device
        self._open: dict[tuple[Side, str], Runner] = {}

    def runner(
        self, side: Side, work: float, samples: Callable[[], Sequence[NDArray[Any]]] = tuple
    ) -> Runner:
        """For a job as large as `work` photos of 224 pixels."""
        device = choose_device(self._device, work)
        if (side, device) in self._open:
            return self._open[side, device]
        with LOADING:
            if device == "cpu":
                from geoclue.encoding.cpu import CpuRunner

                runner: Runner = CpuRunner(self.encoder, side, samples)
            else:
                from geoclue.encoding.gpu import GpuRunner

                runner = GpuRunner(self.encoder, side, device)
            return self._open.setdefault((side, device), runner)


def require_device(name: str) -> None:
    if name not in get_args(Device):
        raise UsageError(f"There is no device {name!r}; there are {', '.join(get_args(Device))}.")


def choose_device(asked: Device, work: float) -> str:
    """`auto` takes a GPU only for work that repays starting it, and imports torch only then."""
    if asked == "cpu":
        return "cpu"
    if asked == "auto":
        likely = _likely_gpu() if work >= _GPU_START_IN_PHOTOS_A_CORE * allowed_cores() else None
        return _gpu_or_cpu(likely) if likely else "cpu"
    if problem := _problem_with(asked):
        raise ModelError(f"{problem}; use --device cpu.")
    return asked


def _likely_gpu() -> str | None:
    if sys.platform == "darwin" and platform.machine() == "arm64":
        return "mps"
    return "cuda" if shutil.which("nvidia-smi") else None


@cache  # So that the reason is given once.
def _gpu_or_cpu(gpu: str) -> str:
    if problem := _problem_with(gpu):
        progress.notice(f"Going on with the CPU: {problem}.")
    return "cpu" if problem else gpu


def _problem_with(device: str) -> str | None:
    with LOADING:
        from geoclue.encoding.gpu import problem_with

        return problem_with(device)
