"""Named settings for the training loop."""

import math
from dataclasses import dataclass, replace

from geoclue.errors import UsageError

_PAPER_HALVINGS = (4, 8, 12, 13, 14, 15)
_LEAST_STEPS = 250  # With fewer, attention learns nothing from a small data set.


@dataclass(frozen=True)
class Recipe:
    name: str
    epochs: int
    batch_size: int
    rate: float
    attention_rate: float
    backbone_rate: float
    weight_decay: float
    alpha: float = 0.75
    """The attention loss's share. At 0, attention is not supervised."""
    positive_weight: float = 50

    @property
    def follows_paper(self) -> bool:
        """SGD, class weights and the last epoch; otherwise AdamW and the best epoch on val."""
        return self.name == "paper"

    def schedule(self, epochs_done: float) -> float:
        """What the learning rates are multiplied by."""
        if self.follows_paper:
            return 0.5 ** sum(epochs_done >= epoch for epoch in _PAPER_HALVINGS)
        done = epochs_done / self.epochs
        return min(1, 0.05 + 20 * done) * (1 + math.cos(math.pi * done)) / 2


PAPER = Recipe("paper", 15, 128, 1e-2, 1e-3, 1e-2, weight_decay=1e-4)
_BEST = Recipe("best", 4, 128, 1e-3, 3e-4, 0, weight_decay=0.05)
_BEST_WITH_BACKBONE = Recipe("best", 15, 32, 1e-3, 3e-4, 3e-4, weight_decay=0.05)


def recipe_named(name: str, tunes_backbone: bool, photos: int) -> Recipe:
    if name not in ("best", "paper"):
        raise UsageError(f"There is no recipe {name!r}; there are best and paper.")
    if name == "paper" or tunes_backbone:
        return PAPER if name == "paper" else _BEST_WITH_BACKBONE
    steps = math.ceil(photos / _BEST.batch_size)
    return replace(_BEST, epochs=max(_BEST.epochs, _LEAST_STEPS // steps))
