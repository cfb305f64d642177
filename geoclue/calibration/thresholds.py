"""Fits `verify`'s thresholds on simulated claims, and counts how often its verdicts are wrong."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geoclue.arrays import Floats
from geoclue.calibration.stored import Calibration
from geoclue.evaluation.trials import Trial
from geoclue.inference.verdicts import LEAST_RATIO

# The most that each kind of mistake may happen on the photos that are fitted on. They are set
# below the aims (4% and 6%), since other photos will differ.
# A town is also called unlikely with its country, and a sight with its town.
_TRUE_CALLED_UNLIKELY = {"country": 0.036, "town": 0.035, "sight": 0.035}
_BEST_LIE_SUPPORTED = {"country": 0.052, "town": 0.025, "sight": 0.025}
_LEAST_TRIALS = 100


def fit(calibration: Calibration, trials: Sequence[Trial], importance: Floats) -> Calibration:
    """`importance` is that of each photo."""
    ratios, beliefs, errors = {}, {}, {}
    for level in _BEST_LIE_SUPPORTED:
        kinds = f"true_{level}", f"other_{level}", f"best_wrong_{level}"
        own = [
            [(t.fit, t.support, importance[t.photo]) for t in trials if t.kind == k] for k in kinds
        ]
        if min(map(len, own)) < _LEAST_TRIALS:
            continue
        true, other, best = (np.transpose(rows) for rows in own)
        low = min(_quantile(true[0], true[2], _TRUE_CALLED_UNLIKELY[level]), 1 / LEAST_RATIO)
        least = max(_quantile(best[1], best[2], 1 - _BEST_LIE_SUPPORTED[level]), 0.5)
        ratios[level], beliefs[level] = [round(low, 4), LEAST_RATIO], round(least, 3)
        # Support is counted against the most convincing lies, which is the worst case.
        unlikely = [np.average(one[0] <= low, weights=one[2]) for one in (true, other)]
        supported = [np.average(one[1] >= least, weights=one[2]) for one in (best, true)]
        for verdict, (wrong, right) in (("unlikely", unlikely), ("supported", supported)):
            if right:
                errors[f"{level} {verdict}"] = round(float(wrong / (wrong + right)), 3)
    return replace(calibration, verdicts=ratios, least_beliefs=beliefs, verdict_errors=errors)


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    return float(np.quantile(values, share, weights=weights, method="inverted_cdf"))
