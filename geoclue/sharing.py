"""Divides the reading of photos among the processes that torchrun started.

The first does all else, and so gives just what one process would.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING

from geoclue.encoding.devices import Embedder
from geoclue.errors import Failure, GeoclueError
from geoclue.locator import Locator
from geoclue.photos.photo import Photo
from geoclue.reading import Wanted, read_photos

if TYPE_CHECKING:
    from geoclue.training.processes import Processes

_FILES_A_TURN = 1000  # For each process: enough to repay starting a GPU, and little memory.


@dataclass(frozen=True)
class _Turn:
    files: Sequence[str]
    preview_sides: Sequence[int]
    wanted: Wanted
    encoders: int
    cache: bool


@contextmanager
def shared(locator: Locator) -> Iterator[bool]:
    """Whether this process leads. Any other has done all its work when the block begins."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield True
        return
    import torch

    from geoclue.training.processes import process_group

    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    with process_group("cpu") as processes:
        if not processes.leads:
            while turn := processes.from_leader(None):
                _read(processes, locator.resources.embedders, turn)
            yield False
            return
        locator.resources.read_photos = partial(_lead, processes)
        try:
            yield True
        except GeoclueError:
            processes.from_leader(None)  # They end quietly, and the error is told once.
            raise
        processes.from_leader(None)


def _lead(
    processes: Processes,
    embedders: Sequence[Embedder],
    files: Sequence[str],
    cache: bool,
    wanted: Wanted,
) -> Iterator[Photo | Failure]:
    side_of = wanted.preview_side or (lambda _: 0)
    for numbers in batched(range(len(files)), _FILES_A_TURN * processes.count, strict=False):
        own, sides = [files[n] for n in numbers], [side_of(n) for n in numbers]
        turn = _Turn(own, sides, replace(wanted, preview_side=None), len(embedders), cache)
        yield from _read(processes, embedders, processes.from_leader(turn))


def _read(
    processes: Processes, embedders: Sequence[Embedder], turn: _Turn
) -> list[Photo | Failure]:
    wanted = replace(turn.wanted, preview_side=processes.share(turn.preview_sides).__getitem__)
    own: list[Photo | Failure | GeoclueError]
    try:
        own = list(
            read_photos(embedders[: turn.encoders], processes.share(turn.files), turn.cache, wanted)
        )
    except GeoclueError as error:  # The others must not wait for this one for ever.
        own = [GeoclueError(str(error))]
    found = processes.gather(own)
    if processes.leads and (errors := [one for one in found if isinstance(one, GeoclueError)]):
        raise errors[0]
    return [one for one in found if not isinstance(one, GeoclueError)]
