"""Fits the small networks with one hidden layer that `geoclue.writing.networks` runs."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from geoclue.arrays import Floats, Ints
from geoclue.writing.networks import FARTHEST

_DEEP_FEATURES = 1440  # The last of a line's looks: they come from the detector's layers.
_STEPS_A_LINE = 12

Head = dict[str, Floats]


def for_overlays(features: Floats, is_overlay: Ints) -> Head:
    """The mean of three: on the measured looks, on the detector's layers, and on both."""
    head, count = _scales(features), features.shape[1]
    values, targets = (
        _usual(torch.tensor(features), head),
        torch.tensor(is_overlay * 0.98 + 0.01).float(),
    )
    measured, parts = count - _DEEP_FEATURES, []
    for chosen, dropout, rounds in (
        (slice(measured), 0.05, 25),
        (slice(measured, None), 0.3, 6),
        (slice(None), 0.3, 9),
    ):

        def loss(network: nn.Module, rows: Tensor, own: Tensor = values[:, chosen]) -> Tensor:
            return nn.functional.binary_cross_entropy_with_logits(
                network(own[rows])[:, 0], targets[rows]
            )

        part = _train((values[:, chosen].shape[1], 96, 1), dropout, rounds, len(values), loss, 192)
        (first := np.zeros((count, 96), np.float16))[chosen] = part["first"]
        parts.append(part | {"first": first})
    return head | {
        "first": np.hstack([part["first"] for part in parts]),
        "bias": np.hstack([part["bias"] for part in parts]),
        "second": np.vstack([part["second"] for part in parts]) / len(parts),
        "last_bias": np.mean([part["last_bias"] for part in parts], axis=0),
    }


def for_scripts(lines: list[Floats], scripts: Ints) -> Head:
    """Each line has a row of features for each step along it, whose scores are averaged."""
    head, steps = _scales(np.concatenate(lines[::5])), torch.tensor(np.concatenate(lines))
    lengths, targets = torch.tensor([len(line) for line in lines]), torch.tensor(scripts)
    starts = lengths.cumsum(0) - lengths

    def loss(network: nn.Module, rows: Tensor) -> Tensor:
        along = (torch.arange(_STEPS_A_LINE) + torch.rand(len(rows), _STEPS_A_LINE)) / _STEPS_A_LINE
        chosen = steps[starts[rows, None] + (0.999 * along * lengths[rows, None]).long()]
        return nn.functional.cross_entropy(network(_usual(chosen, head)).mean(1), targets[rows])

    return head | _train((steps.shape[1], 384, scripts.max() + 1), 0.1, 16, len(lines), loss)


def _scales(features: Floats) -> Head:
    return {
        "mean": features.mean(0, np.float32),
        "spread": features.std(0, np.float32) + np.float32(1e-3),
    }


def _usual(features: Tensor, head: Head) -> Tensor:
    return ((features - torch.tensor(head["mean"])) / torch.tensor(head["spread"])).clamp(
        -FARTHEST, FARTHEST
    )


def _train(
    sizes: tuple[int, int, int],
    dropout: float,
    rounds: int,
    count: int,
    loss: Callable[[nn.Module, Tensor], Tensor],
    batch: int = 96,
) -> Head:
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Dropout(dropout), nn.Linear(*sizes[:2]), nn.ReLU(), nn.Linear(*sizes[1:])
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    batches = [rows for _ in range(rounds) for rows in torch.split(torch.randperm(count), batch)]
    pace = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, len(batches))
    for rows in batches:
        optimiser.zero_grad()
        loss(network, rows).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        pace.step()
    first, bias, second, last_bias = (one.detach().numpy() for one in network.parameters())
    return {
        "first": first.T.astype(np.float16),
        "bias": bias,
        "second": second.T,
        "last_bias": last_bias,
    }
