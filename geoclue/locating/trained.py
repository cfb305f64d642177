"""How a trained model's country scores enter the belief.

A model knows only the countries and the kind of photo that it was trained on, and would name one of
those countries for anything. So its opinion is mixed with the belief without it, in a share that it
has to earn.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoclue.arrays import Floats, softmax, totals
from geoclue.atlas.places import Atlas
from geoclue.locating.calibration import Calibration
from geoclue.locating.together import Blend
from geoclue.models.stored import TrainedModel

# Of the model's scores and of the other evidence, until `calibrate` fits them. On the val photos of
# eight models, this pair beat the scores alone each time.
_BESIDE_CALIBRATED = (0.8, 0.4)
# Without the model, answers of 90% are right 19 times in 20. Between these two probabilities, the
# model's greatest share falls to one that cannot overturn them.
_FAIRLY_SURE, _SURE, _SHARE_WHEN_SURE = 0.6, 0.9, 0.3
_TINY = 1e-30


@dataclass(frozen=True)
class ModelReading:
    """What a model made of one photo. The arrays are by the atlas's countries."""

    known: np.typing.NDArray[np.bool_]
    log_shares: Floats
    """How common each country was in training."""
    log_ratios: Floats
    """How much likelier the model finds each after seeing the photo."""
    attention: Floats
    """For each of the model's clues, as a logit."""
    before: Floats
    after: Floats
    """The belief without the model, before and after the picture is seen."""
    familiar: float
    share: float
    """Of the belief, for the model to divide."""
    elsewhere: float
    """Before it is seen, the chance that a photo is from a country that the model lacks."""

    def belief(self, weights: Sequence[float]) -> Floats:
        """`weights` are for the model's own scores and for the rest of the evidence."""
        after, before = self.after + _TINY, self.before + _TINY
        fits = [
            after[part].sum() / (before[part].sum() + _TINY) for part in (~self.known, self.known)
        ]
        scores = weights[0] * self.log_ratios + weights[1] * np.log(after / before)
        return self._mixed(scores, self.after, fits[0] / fits[1])

    def shifts(self, weights: Sequence[float]) -> tuple[Floats, Floats]:
        """Log-weights to add to the background, and to the picture's evidence."""
        start = np.log(self._mixed(0.0, self.before, 1.0) / (self.before + _TINY))
        end = np.log(self.belief(weights) / (self.after + _TINY))
        return start.astype(np.float32), (end - start).astype(np.float32)

    def _mixed(self, scores: Floats | float, without: Floats, fits_elsewhere: float) -> Floats:
        inside = softmax(np.where(self.known, self.log_shares + scores, -1e30))
        rest = np.where(self.known, 0, without)
        odds = fits_elsewhere * self.elsewhere / (1 - self.elsewhere)
        own = inside + odds * rest / (rest.sum() + _TINY) + _TINY
        mixed: Floats = self.share * own / own.sum() + (1 - self.share) * without
        return mixed


class ModelReader:
    def __init__(
        self, model: TrainedModel, atlas: Atlas, fitted: Calibration, is_own: bool, is_alone: bool
    ) -> None:
        """`is_own` says that `fitted` is for this model; `is_alone`, that nothing else is read."""
        self.model, self._atlas, self._is_alone = model, atlas, is_alone
        self._is_guarded = bool(fitted.fitted_on) and not is_alone
        self._earned = 1.0 if is_own else model.earned
        is_beside = self._is_guarded and not is_own
        self.weights = _BESIDE_CALIBRATED if is_beside else fitted.model_weights
        self._numbers = [atlas.country_number[code] for code in model.countries]
        has_places = np.bincount(atlas.country, minlength=len(atlas.countries)) > 0
        self._known = self._by_country(np.ones(len(self._numbers))).astype(bool) & has_places
        self._log_shares = np.log(model.shares)

    def read(
        self, inputs: list[Floats], blend: Blend, background: Floats, picture: Floats
    ) -> ModelReading:
        logits, attention = self.model.scores(inputs)
        # Its encoders may have kept other frames of a video than the locator's did.
        count = len(logits)
        shares = blend.shares if len(blend.shares) == count else np.full(count, 1 / count)
        before, after = (
            totals(self._atlas.country, softmax(weights.astype(float)), len(self._known))
            for weights in (background, background + picture)
        )
        log_ratios = blend.gain * (shares @ logits - self._log_shares)
        familiar = float(shares @ self.model.familiarity(inputs))
        share, elsewhere = self._earned * familiar, self.model.elsewhere
        if self._is_alone:  # There is no other opinion to fall back on, only less certainty.
            log_ratios, share, elsewhere = share * log_ratios, 1.0, 0.0
        elif self._is_guarded:
            most = np.interp(after.max(), [_FAIRLY_SURE, _SURE], [1, _SHARE_WHEN_SURE])
            share = min(share, float(most))
        return ModelReading(
            self._known,
            self._by_country(self._log_shares),
            self._by_country(log_ratios),
            attention.max(axis=0),
            before,
            after,
            familiar,
            share if self._known.any() else 0.0,
            elsewhere,
        )

    def _by_country(self, values: Floats) -> Floats:
        spread = np.zeros(len(self._atlas.countries))
        spread[self._numbers] = values
        return spread
