"""Named settings for the training loop."""

import math
from dataclasses import dataclass

from geoclue.errors import UsageError

_PAPER_HALVINGS = (4, 8, 12, 13, 14, 15)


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
_BEST = Recipe("best", 15, 32, 1e-3, 3e-4, 3e-4, weight_decay=0.05)


def recipe_named(name: str) -> Recipe:
    """With frozen encoders, best needs no loop, and has its settings in linear.py."""
    if name not in ("best", "paper"):
        raise UsageError(f"There is no recipe {name!r}; there are best and paper.")
    return PAPER if name == "paper" else _BEST
