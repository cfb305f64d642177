"""How a trained model's country scores enter the belief.

A model knows only the countries that it was trained on, and would name one of them for any photo.
So it divides the belief among those, and the other evidence decides whether the photo is from any.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoclue.arrays import Floats, softmax, totals
from geoclue.atlas.places import Atlas
from geoclue.locating.together import Blend
from geoclue.models.stored import TrainedModel

# Before it is seen, this is the chance that a photo is from a country that the model lacks.
# At 0.1, a model of Europe lost 3 points on its own val photos and was little safer abroad.
_ELSEWHERE = 0.01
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

    def belief(self, weights: Sequence[float], elsewhere: float) -> Floats:
        """`weights` are for the model's own scores and for the rest of the evidence."""
        after, before = self.after + _TINY, self.before + _TINY
        fits = [
            after[part].sum() / (before[part].sum() + _TINY) for part in (~self.known, self.known)
        ]
        scores = weights[0] * self.log_ratios + weights[1] * np.log(after / before)
        return self._spread(scores, self.after, fits[0] / fits[1] * elsewhere / (1 - elsewhere))

    def shifts(self, weights: Sequence[float], elsewhere: float) -> tuple[Floats, Floats]:
        """Log-weights to add to the background, and to the picture's evidence."""
        unseen = self._spread(0.0, self.before, elsewhere / (1 - elsewhere))
        start = np.log(unseen / (self.before + _TINY))
        end = np.log(self.belief(weights, elsewhere) / (self.after + _TINY))
        return start.astype(np.float32), (end - start).astype(np.float32)

    def _spread(self, scores: Floats | float, outside: Floats, odds: float) -> Floats:
        inside = softmax(np.where(self.known, self.log_shares + scores, -np.inf))
        rest = np.where(self.known, 0, outside)
        mixed: Floats = inside + odds * rest / (rest.sum() + _TINY) + _TINY
        mixed /= mixed.sum()
        return mixed


class ModelReader:
    def __init__(self, model: TrainedModel, atlas: Atlas, has_other_evidence: bool) -> None:
        self.model, self._atlas = model, atlas
        self.elsewhere = _ELSEWHERE if has_other_evidence else 0.0
        self._numbers = [atlas.country_number[code] for code in model.countries]
        has_places = np.bincount(atlas.country, minlength=len(atlas.countries)) > 0
        self._known = self._by_country(np.ones(len(self._numbers))).astype(bool) & has_places
        self._log_shares = np.log(model.shares)

    def read(
        self, inputs: list[Floats], blend: Blend, background: Floats, picture: Floats
    ) -> ModelReading:
        logits, attention = self.model.head.forward(inputs)
        # Its encoders may have found different numbers of views in a video.
        shares = blend.shares if len(blend.shares) == len(logits) else np.ones(1)
        before, after = (
            totals(self._atlas.country, softmax(weights.astype(float)), len(self._known))
            for weights in (background, background + picture)
        )
        return ModelReading(
            self._known,
            self._by_country(self._log_shares),
            self._by_country(blend.gain * (shares @ logits - self._log_shares)),
            attention.max(axis=0),
            before,
            after,
        )

    def _by_country(self, values: Floats) -> Floats:
        spread = np.zeros(len(self._atlas.countries))
        spread[self._numbers] = values
        return spread
