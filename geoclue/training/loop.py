"""Trains a G³ network, and the backbone under it if there is one."""

import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from geoclue import progress, storage
from geoclue.arrays import Floats
from geoclue.errors import ModelError
from geoclue.models.network import G3
from geoclue.training.examples import Examples
from geoclue.training.processes import Processes
from geoclue.training.recipes import Recipe

SAVED_EVERY_SECONDS = 30.0


class Learner(nn.Module):
    """The backbone's embedding, if there is one, comes before the frozen ones."""

    def __init__(self, head: G3, backbone: nn.Module | None) -> None:
        super().__init__()
        self.head, self.backbone = head, backbone

    def forward(
        self, examples: Examples, rows: Tensor, seed: str | None = None
    ) -> tuple[Tensor, Tensor | None]:
        logits: tuple[Tensor, Tensor | None] = self.head(self._images(examples, rows, seed))
        return logits

    @torch.no_grad()
    def features(self, examples: Examples, most: int) -> list[Floats]:
        """Of an even sample, by each encoder."""
        self.eval()
        rows = torch.arange(0, len(examples), 1 + len(examples) // most)
        batches = [self._images(examples, batch, None) for batch in torch.split(rows, 32)]
        return [torch.cat(own).cpu().numpy() for own in zip(*batches, strict=True)]

    def _images(self, examples: Examples, rows: Tensor, seed: str | None) -> list[Tensor]:
        device = self.head.classifier.weight.device
        images = [features[rows].to(device) for features in examples.features]
        if self.backbone is not None:
            views = examples.views(rows.tolist(), seed).to(device)
            half = device.type == "cuda" and torch.cuda.is_bf16_supported(False)
            with torch.autocast("cuda" if half else "cpu", torch.bfloat16, enabled=half):
                images.insert(0, self.backbone(views).float())
        return images

    @torch.no_grad()
    def logits(self, examples: Examples, processes: Processes) -> Tensor:
        self.eval()
        rows = torch.arange(len(examples))[processes.part(len(examples))]
        size = 1024 if self.backbone is None else 32
        own = [self(examples, batch)[0].cpu() for batch in torch.split(rows, size) if len(batch)]
        return torch.cat(processes.gather(own))


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    seed: int
    device: str
    processes: Processes
    checkpoint: Path | None = None


def fit(learner: Learner, train: Examples, val: Examples, about: Tensor, run: Run) -> None:
    """`about` holds the pseudo-labels: for each country, which clues are about it."""
    recipe, processes = run.recipe, run.processes
    learner.to(run.device)
    processes.share_batch_norm(learner)
    optimiser = _optimiser(learner, recipe)
    rates = [group["lr"] for group in optimiser.param_groups]
    weights, about = class_weights(train, len(about), recipe).to(run.device), about.to(run.device)
    # Batch norm needs two examples, and each process one.
    steps = max(1, (len(train) + recipe.batch_size - max(2, processes.count)) // recipe.batch_size)
    state = _resumed(learner, optimiser, run) or {"step": 0, "best": None, "best_right": -1.0}
    saved, order = time.monotonic(), torch.empty(0)
    with progress.task("Training", recipe.epochs * steps) as advance:
        advance(state["step"])
        for step in range(state["step"], recipe.epochs * steps):
            epoch, number = divmod(step, steps)
            if number == 0 or not len(order):
                dice = torch.Generator().manual_seed(run.seed * 100_003 + epoch)
                order = torch.randperm(len(train), generator=dice)
            batch = order[number * recipe.batch_size : (number + 1) * recipe.batch_size]
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * recipe.schedule(step / steps)

            learner.train()
            own, labels = processes.part(len(batch)), train.labels[batch].to(run.device)
            logits, attention = learner(train, batch[own], f"{run.seed} {epoch}")
            # Sums over this process's part, divided by the whole batch's size, add up to the mean.
            loss = functional.cross_entropy(logits, labels[own], weights, reduction="sum")
            loss = loss / weights[labels].sum()
            if attention is not None and recipe.alpha:
                missed = attention_loss(attention, about[labels[own]], recipe.positive_weight)
                loss = (1 - recipe.alpha) * loss + recipe.alpha * missed / len(batch)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            processes.add_up(p.grad for p in learner.parameters() if p.grad is not None)
            optimiser.step()

            if number == steps - 1 and not recipe.follows_paper:
                right = top_shares(learner.logits(val, processes), val.labels, [1])[0]
                if right >= state["best_right"]:
                    state |= {"best": copy.deepcopy(learner.state_dict()), "best_right": right}
            if (
                run.checkpoint
                and processes.leads
                and time.monotonic() - saved > SAVED_EVERY_SECONDS
            ):
                state |= {"learner": learner.state_dict(), "optimiser": optimiser.state_dict()}
                _save(state | {"step": step + 1}, run.checkpoint)
                saved = time.monotonic()
            advance(1)
    if not all(parameter.isfinite().all() for parameter in learner.parameters()):
        raise ModelError("Training diverged; try another --seed or --recipe.")
    if state["best"]:
        learner.load_state_dict(state["best"])


def attention_loss(logits: Tensor, about: Tensor, positive_weight: float) -> Tensor:
    """Summed over photos and averaged over clues. As in the authors' code, before the ReLU."""
    weight = logits.new_tensor(positive_weight)
    summed = functional.binary_cross_entropy_with_logits(
        logits, about, pos_weight=weight, reduction="sum"
    )
    return summed / logits.shape[1]


def class_weights(train: Examples, countries: int, recipe: Recipe) -> Tensor:
    """The paper weights rare countries up and gives no formula; this makes all count alike."""
    counts = torch.bincount(train.labels, minlength=countries)
    return len(train) / (countries * counts) if recipe.follows_paper else torch.ones(countries)


def top_shares(logits: Tensor, labels: Tensor, counts: Sequence[int] = (1, 5, 10)) -> list[float]:
    """The percentage of examples whose country is among so many of the likeliest."""
    hits = logits.argsort(dim=1, descending=True, stable=True) == labels[:, None]
    return [round(100 * float(hits[:, :count].sum()) / len(labels), 2) for count in counts]


def sharpened(logits: Tensor, labels: Tensor) -> tuple[float, float]:
    """The least loss that multiplying the logits can give, and that factor."""
    known = labels >= 0
    # A small val set that is all right must not make the model sure of everything.
    doubt = 2 / (int(known.sum()) + 2)
    logits, labels = logits[known], labels[known]
    return min(
        (float(functional.cross_entropy(logits * factor, labels, label_smoothing=doubt)), factor)
        for factor in np.geomspace(0.05, 3, 60).tolist()
    )


def _optimiser(learner: Learner, recipe: Recipe) -> torch.optim.Optimizer:
    rates = {"backbone": recipe.backbone_rate, "head.attention": recipe.attention_rate}
    groups: dict[float, list[nn.Parameter]] = {}
    for name, parameter in learner.named_parameters():
        rate = next((rates[start] for start in rates if name.startswith(start)), recipe.rate)
        groups.setdefault(rate, []).append(parameter)
    listed: list[dict[str, Any]] = [{"params": own, "lr": rate} for rate, own in groups.items()]
    if recipe.follows_paper:
        return torch.optim.SGD(listed, momentum=0.9, weight_decay=recipe.weight_decay, fused=True)
    return torch.optim.AdamW(listed, weight_decay=recipe.weight_decay, fused=True)


def _save(state: dict[str, Any], path: Path) -> None:
    with storage.replacing(path) as draft, draft.open("wb") as file:
        torch.save(state, file)


def _resumed(learner: Learner, optimiser: torch.optim.Optimizer, run: Run) -> dict[str, Any] | None:
    state: dict[str, Any] | None = None
    if run.processes.leads and run.checkpoint and run.checkpoint.exists():
        try:
            state = torch.load(run.checkpoint, "cpu", weights_only=True)
        except Exception:  # A damaged archive can fail in any way.
            progress.notice(f"Starting again, because {run.checkpoint} is damaged.")
    if state := run.processes.from_leader(state):
        learner.load_state_dict(state["learner"])
        optimiser.load_state_dict(state["optimiser"])
        progress.notice(f"Resuming from step {state['step']:,}.")
    return state
