"""Fits the weights of the evidence by maximum likelihood. Importing this loads torch.

The loss asks for belief on the true country and close to the true spot. Summing over every place
for every photo would take gigabytes, so each photo keeps a weighted sample of the places.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from geoclue.arrays import Floats, Mask, softmax
from geoclue.evidence.contract import Evidence

_SAMPLE = 160  # Places drawn for each sum in the loss, and as many again evenly.
_CLOSE_KM = (25, 200)
# How strongly each scene's weights are held to those that all scenes share, and the shared ones
# to where they started, in photos' worth of evidence. Small data sets then change little.
_PULL_TO_SHARED, _PULL_TO_START = 30.0, 2.0
_NEVER = -1e4  # A log-weight that counts as zero and keeps gradients finite.


@dataclass(frozen=True)
class Example:
    """One photo, reduced to a sample of the places."""

    scenes: Floats
    features: dict[str, Floats]  # By column: (places,)
    log_counts: Floats  # (places,): how many places each sampled one stands for
    log_targets: Floats  # (places, terms of the loss): how right each place is
    weight: float


def sample_places(
    evidence: dict[str, Evidence],
    log_weights: Floats,
    in_country: Mask,
    km: Floats | None,
    random: np.random.Generator,
) -> tuple[dict[str, Floats], Floats, Floats]:
    """The features, log-counts and log-targets of an `Example`, drawn under `log_weights`."""
    targets = [np.where(in_country, np.float32(0), np.float32(_NEVER))]
    for scale in _CLOSE_KM:
        # Counted from the nearest place, so that a spot far from any still has a right answer.
        beyond = np.zeros_like(log_weights) if km is None else (km.min() - km) / scale
        targets.append(np.maximum(beyond, -60, dtype=np.float32))
    flattened = 0.7 * log_weights  # The sample must also serve the weights that the fit moves to.
    shares = 2 * softmax(flattened) + sum(softmax(flattened + t) for t in targets) / 2
    chance = np.minimum(1, _SAMPLE * (shares + 0.5 / len(shares)))
    places = np.flatnonzero(random.random(len(chance), np.float32) < chance)
    features = {name: item.at(places) for name, item in evidence.items()}
    return features, -np.log(chance[places]), np.stack([t[places] for t in targets], axis=1)


def fit_weights(examples: list[Example], start: dict[str, float]) -> Floats:
    """Weights of shape (scenes, columns); `start` has one for each column."""
    # A source that found nothing in a photo speaks for no place more than another.
    tables = (
        np.stack([e.features.get(name, 0 * e.log_counts) for name in start], 1, dtype=np.float32)
        for e in examples
    )
    features = _padded([table - table.mean(axis=0) for table in tables], 0)
    log_counts = _padded([e.log_counts for e in examples], _NEVER)
    log_targets = _padded([e.log_targets for e in examples], 0)
    scenes = _padded([e.scenes for e in examples], 0)
    importance = torch.tensor([e.weight for e in examples], dtype=torch.float32)
    importance /= importance.sum()
    # Cosines vary by hundredths and log-counts by units; the optimiser needs them alike.
    spoke = torch.tensor([[name in e.features for name in start] for e in examples]).float()
    spread = (features.flatten(0, 1).std(dim=0) / spoke.mean(dim=0).sqrt()).clamp(min=1e-3)
    features /= spread
    first = torch.tensor(list(start.values()), dtype=torch.float32) * spread
    shared = first.clone().requires_grad_()
    own = torch.zeros(scenes.shape[1], len(start), requires_grad=True)
    optimiser = torch.optim.LBFGS([shared, own], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = torch.bmm(features, (scenes @ (shared + own))[:, :, None])[:, :, 0] + log_counts
        log_belief = logits.log_softmax(dim=1)
        misses = -(log_belief[:, :, None] + log_targets).logsumexp(dim=1)
        pull = (
            _PULL_TO_SHARED * own.square().sum() + _PULL_TO_START * (shared - first).square().sum()
        )
        total = importance @ (misses[:, 0] + misses[:, 1:].mean(dim=1)) + pull / len(examples)
        total.backward()  # type: ignore[no-untyped-call]
        return total.detach()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    weights: Floats = ((shared + own) / spread).detach().numpy()
    return weights


def _padded(arrays: list[Floats], filler: float) -> torch.Tensor:
    tensors = [torch.tensor(array, dtype=torch.float32) for array in arrays]
    return pad_sequence(tensors, batch_first=True, padding_value=filler)
