"""The default recipe for frozen encoders: a linear classifier, helped by what words say.

With few photos of a country, its name and its clues say more than those photos do. So each of the
two is a ready-made classifier, and the val photos decide how much it counts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from geoclue import progress
from geoclue.arrays import Floats, softmax, unit
from geoclue.atlas.geometry import km_between
from geoclue.atlas.places import load_atlas
from geoclue.models.head import Head
from geoclue.training.examples import Examples
from geoclue.training.loop import Run, sharpened

_SAMPLE, _CHUNK = 20_000, 4096
# From the strongest down, each starting where the last ended, for as long as val improves.
_PULLS, _ITERATIONS = (0.1, 0.03, 0.01, 0.003), 20
# Of a label, this much goes to the countries around: taking Estonia for Latvia is a small mistake.
_SMOOTHING, _NEAR_KM = 0.1, 400
_SHARES = {"names": (0.0, 0.25, 0.5, 1.0, 2.0), "clues": (0.0, 0.1, 0.25, 0.5)}
_WORTH_A_SHARE = (
    1.0  # In log-likelihood of all val photos: a few of them must not decide by chance.
)


@dataclass(frozen=True)
class Fitted:
    head: Head
    val_logits: Tensor
    chosen: dict[str, float]


def fit_linear(
    train: Examples, val: Examples, countries: list[str], worded: dict[str, Floats], run: Run
) -> Fitted:
    """`worded` has, by "names" and "clues", each country's vector by the last encoder."""
    step = 1 + len(train) // _SAMPLE
    sample = torch.cat([features[::step] for features in train.features], dim=1)
    mean, deviation = sample.mean(dim=0), sample.std(dim=0) + 1e-6
    held_out = torch.cat(val.features, dim=1) - mean
    start = sum(features.shape[1] for features in train.features[:-1])
    ready = {name: _classifier(own, sample - mean, start) for name, own in worded.items()}
    scores = [held_out @ weight.T for weight in ready.values()]
    best: tuple[float, Tensor, dict[str, float]] | None = None
    with progress.task("Fitting the classifier", len(_PULLS)) as advance:
        for pull, own in _classifiers(train, countries, mean, deviation, run):
            advance(1)
            missed, shares = run.processes.from_leader(
                _mix(held_out @ own.T, scores, list(ready), val)
            )
            if best and missed > best[0] - 0.005:
                break
            weight = own + sum(share * ready[name] for name, share in shares.items())
            best = missed, weight, {"pull": pull, **shares}
    assert best is not None
    _, weight, chosen = best
    no_clues = (
        np.zeros((0, 0), np.float32),
        np.zeros(0, np.float32),
        np.zeros((len(countries), 0), np.float32),
    )
    head = Head(
        weight.numpy(), -(weight @ mean).numpy(), *no_clues, mean.numpy(), deviation.numpy()
    )
    return Fitted(head, held_out @ weight.T, chosen)


def _classifier(vectors: Floats, centred: Tensor, start: int) -> Tensor:
    """Likeness to these vectors as weights on all features, whose scores then spread by one."""
    weight = torch.zeros(len(vectors), centred.shape[1])
    weight[:, start : start + vectors.shape[1]] = torch.tensor(vectors - vectors.mean(axis=0))
    return weight / ((centred @ weight.T).std() + 1e-9)


def _classifiers(
    train: Examples, countries: list[str], mean: Tensor, deviation: Tensor, run: Run
) -> Iterator[tuple[float, Tensor]]:
    """For each pull, the weights on features less their mean."""
    processes, device, scale = run.processes, run.device, deviation * len(mean) ** 0.5
    targets = _smoothed(countries)
    chunks = [
        (
            ((torch.cat([one[rows] for one in train.features], dim=1) - mean) / scale).to(device),
            targets[train.labels[rows]].to(device),
        )
        for rows in torch.split(torch.arange(len(train))[processes.part(len(train))], _CHUNK)
    ]
    weight = torch.zeros(len(countries), len(mean), device=device, requires_grad=True)

    def loss() -> Tensor:
        weight.grad = None
        total = pull / processes.count * weight.square().sum()
        for features, wanted in chunks:
            total = total + functional.cross_entropy(features @ weight.T, wanted, reduction="sum")
        total.backward()  # type: ignore[no-untyped-call]
        assert weight.grad is not None
        processes.add_up([total := total.detach(), weight.grad])
        return total

    for pull in _PULLS:
        optimiser = torch.optim.LBFGS(
            [weight], max_iter=_ITERATIONS, history_size=8, line_search_fn="strong_wolfe"
        )
        optimiser.step(loss)  # type: ignore[no-untyped-call]
        yield pull, weight.detach().cpu() / scale


def _mix(
    logits: Tensor, scores: Sequence[Tensor], names: list[str], val: Examples
) -> tuple[float, dict[str, float]]:
    """The least loss on val, and the share of each ready-made classifier that gives it."""

    def loss(shares: tuple[float, ...]) -> float:
        mixed = logits + sum(share * own for share, own in zip(shares, scores, strict=True))
        return round(
            sharpened(mixed, val.labels)[0] + _WORTH_A_SHARE * sum(map(bool, shares)) / len(val), 3
        )

    best = min(product(*(_SHARES[name] for name in names)), key=loss)
    return loss(best), dict(zip(names, best, strict=True))


def _smoothed(countries: list[str]) -> Tensor:
    atlas = load_atlas()
    centres = unit(np.stack([atlas.points[atlas.in_countries([c])].mean(0) for c in countries]))
    around = softmax(-km_between(centres, centres) / _NEAR_KM)
    return torch.tensor((1 - _SMOOTHING) * np.eye(len(countries)) + _SMOOTHING * around).float()
