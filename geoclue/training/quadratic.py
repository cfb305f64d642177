"""A classifier on the features and on the products of their main directions.

On frozen features it does as well as a kernel method, without keeping any photo's embedding.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from geoclue import progress
from geoclue.arrays import softmax, unit
from geoclue.atlas.geometry import km_between
from geoclue.atlas.places import load_atlas
from geoclue.training.examples import Examples
from geoclue.training.loop import Run

_DIRECTIONS, _SAMPLE, _CHUNK = 256, 20_000, 1024
# From the strongest down, each starting where the last ended, for as long as val improves.
_PULLS, _ITERATIONS = (0.025, 0.008, 0.0025), 14
# Of a label, this much goes to the countries around: taking Estonia for Latvia is a small mistake.
_SMOOTHING, _NEAR_KM = 0.1, 400


@dataclass(frozen=True)
class Fitted:
    arrays: dict[str, Any]
    """For `Head`."""
    val_logits: Tensor
    pull: float


def fit_quadratic(train: Examples, val: Examples, countries: list[str], run: Run) -> Fitted:
    processes, device = run.processes, run.device
    step = 1 + len(train) // _SAMPLE
    sample = torch.cat([features[::step] for features in train.features], dim=1)
    mean, deviation = sample.mean(dim=0), sample.std(dim=0) + 1e-6
    torch.manual_seed(run.seed)
    directions = min(_DIRECTIONS, len(sample) // 4 + 1, sample.shape[1])
    _, sizes, basis = torch.svd_lowrank(
        functional.normalize((sample - mean) / deviation), directions
    )
    # Half whitened: the largest directions would otherwise be all that the products see.
    basis = processes.from_leader(basis / (sizes + 1e-6).sqrt())
    del sample

    def chunks(examples: Examples, rows: Tensor) -> list[tuple[Tensor, Tensor, Tensor]]:
        found = []
        for some in torch.split(rows, _CHUNK):
            features = torch.cat([one[some] for one in examples.features], dim=1)
            direction = functional.normalize((features - mean) / deviation)
            main = functional.normalize(direction @ basis)
            found.append((direction.to(device), main.to(device), examples.labels[some].to(device)))
        return found

    own = chunks(train, torch.arange(len(train))[processes.part(len(train))])
    held_out, targets = chunks(val, torch.arange(len(val))), _smoothed(countries).to(device)
    linear = torch.zeros(len(countries), len(mean), device=device, requires_grad=True)
    pairs = torch.zeros(len(countries), directions, directions, device=device, requires_grad=True)

    def logits(direction: Tensor, main: Tensor) -> Tensor:
        halves = (main @ pairs.flatten(0, 1).T).view(len(main), len(countries), directions)
        return direction @ linear.T + (halves * main[:, None]).sum(dim=2)

    def loss() -> Tensor:
        linear.grad = pairs.grad = None
        total = pull / processes.count * (linear.square().sum() + pairs.square().sum())
        total.backward()  # type: ignore[no-untyped-call]
        total = total.detach()
        for direction, main, labels in own:
            missed = functional.cross_entropy(
                logits(direction, main), targets[labels], reduction="sum"
            )
            missed.backward()  # type: ignore[no-untyped-call]
            total += missed.detach()
        processes.add_up([total, *(p.grad for p in (linear, pairs) if p.grad is not None)])
        return total

    best, least = None, np.inf
    with progress.task("Fitting the classifier", len(_PULLS)) as advance:
        for pull in _PULLS:
            optimiser = torch.optim.LBFGS(
                [linear, pairs], max_iter=_ITERATIONS, history_size=8, line_search_fn="strong_wolfe"
            )
            optimiser.step(loss)  # type: ignore[no-untyped-call]
            advance(1)
            with torch.no_grad():
                found = torch.cat([logits(d, m) for d, m, _ in held_out]).cpu()
            missed = processes.from_leader(sharpened(found, val.labels)[0])
            if best and missed > least - 0.005:
                break
            tensors = {"mean": mean, "deviation": deviation, "basis": basis}
            tensors |= {"linear": linear, "pairs": pairs}
            arrays = {name: one.detach().cpu().numpy().copy() for name, one in tensors.items()}
            best, least = Fitted(arrays, found, pull), missed
    assert best is not None
    return best


def sharpened(logits: Tensor, labels: Tensor) -> tuple[float, float]:
    """The least loss that multiplying the logits can give, and that factor."""
    known = labels >= 0
    # A small val set that is all right must not make the model sure of everything.
    doubt = 2 / (int(known.sum()) + 2)
    return min(
        (
            float(
                functional.cross_entropy(logits[known] * f, labels[known], label_smoothing=doubt)
            ),
            f,
        )
        for f in np.geomspace(0.05, 3, 60).tolist()
    )


def _smoothed(countries: list[str]) -> Tensor:
    atlas = load_atlas()
    centres = unit(np.stack([atlas.points[atlas.in_countries([c])].mean(0) for c in countries]))
    around = softmax(-km_between(centres, centres) / _NEAR_KM)
    return torch.tensor((1 - _SMOOTHING) * np.eye(len(countries)) + _SMOOTHING * around).float()
