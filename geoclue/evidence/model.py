"""How a trained model's country scores enter the belief.

A model knows only the countries and the kind of photo that it was trained on, and would name one of
those countries for anything. So its opinion is mixed with the belief without it, in a share that it
has to earn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from geoclue.arrays import Floats, Mask, softmax, totals, unit
from geoclue.atlas.places import Atlas
from geoclue.clues.clue import Match
from geoclue.evidence.contract import Adjustment, Evidence, EvidenceContext, Shift, SoFar, Source
from geoclue.models.stored import TrainedModel, aligned
from geoclue.photos.photo import Photo

# Of the model's scores and of the other evidence, until `calibrate` fits them. On the val photos of
# eight models, this pair beat the scores alone each time.
_BESIDE_CALIBRATED = (0.8, 0.4)
# Without the model, answers of 90% are right 19 times in 20. Between these two probabilities, the
# model's greatest share falls to one that cannot overturn them.
_FAIRLY_SURE, _SURE, _SHARE_WHEN_SURE = 0.6, 0.9, 0.3
_LEAST_SHARE = 0.1  # Below it, its clues only illustrate.
_TINY = 1e-30


@dataclass(frozen=True)
class Opinion:
    """What a model made of one photo. The arrays are by the atlas's countries."""

    known: Mask
    log_shares: Floats
    """How common each country was in training."""
    log_ratios: Floats
    """How much likelier the model finds each after seeing the photo."""
    before: Floats
    after: Floats
    """The belief without the model, before and after the picture is seen."""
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
        return self.mixed(scores, self.after, float(fits[0] / fits[1]))

    def mixed(self, scores: Floats | float, without: Floats, fits_elsewhere: float) -> Floats:
        inside = softmax(np.where(self.known, self.log_shares + scores, -1e30))
        rest = np.where(self.known, 0, without)
        odds = fits_elsewhere * self.elsewhere / (1 - self.elsewhere)
        own = inside + odds * rest / (rest.sum() + _TINY) + _TINY
        mixed: Floats = self.share * own / own.sum() + (1 - self.share) * without
        return mixed


@dataclass(frozen=True, kw_only=True)
class ModelShift(Shift):
    opinion: Opinion
    """From which `calibrate` tries other weights."""


class Model(Source):
    def __init__(self, model: TrainedModel, atlas: Atlas, is_alone: bool) -> None:
        """`is_alone` says that no other source can read the photo."""
        self._model, self._atlas, self._is_alone = model, atlas, is_alone
        self._numbers = [atlas.country_number[code] for code in model.countries]
        has_places = np.bincount(atlas.country, minlength=len(atlas.countries)) > 0
        self._known = self._by_country(np.ones(len(self._numbers))).astype(bool) & has_places
        self._log_shares = np.log(model.shares)

    def read(self, photo: Photo) -> Adjustment:
        pairs = zip(photo.features[1:], self._model.inputs, strict=True)
        inputs = aligned([unit(features) if one.unit else features for features, one in pairs])
        return Adjustment(partial(self._shift, *self._model.scores(inputs)), order=1)

    def _shift(
        self, logits: Floats, attention: Floats, familiarity: Floats, so_far: SoFar
    ) -> Shift:
        views, fitted, country = so_far.views, so_far.calibration, self._atlas.country
        before, after = (
            totals(country, softmax(weights.astype(float)), len(self._known))
            for weights in (so_far.background, so_far.background + so_far.picture)
        )
        ratios = self._by_country(views.one_row(logits - self._log_shares))
        familiar = float(views.one_row(familiarity[:, None])[0]) / views.gain
        share, elsewhere = (
            familiar * (so_far.is_fitted or self._model.earned),
            self._model.elsewhere,
        )
        weights: Sequence[float] = fitted.model_weights
        if self._is_alone:  # There is no other opinion to fall back on, only less certainty.
            ratios, share, elsewhere = share * ratios, 1.0, 0.0
        elif fitted.fitted_on:
            most = np.interp(after.max(), [_FAIRLY_SURE, _SURE], [1, _SHARE_WHEN_SURE])
            share = min(share, float(most))
            weights = weights if so_far.is_fitted else _BESIDE_CALIBRATED
        share *= bool(self._known.any())
        log_shares = self._by_country(self._log_shares)
        opinion = Opinion(self._known, log_shares, ratios, before, after, share, elsewhere)
        start = np.log(opinion.mixed(0.0, before, 1.0) / (before + _TINY) + _TINY)
        found = opinion.belief((0.0, 0.0) if views.scene.is_blank else weights)
        end = np.log(found / (after + _TINY) + _TINY)

        def clues(code: str, other: str | None) -> list[Match]:
            matches = self._model.attended(attention.max(axis=0), code, other)
            return matches if share >= _LEAST_SHARE else [replace(m, moved=False) for m in matches]

        return ModelShift(
            Evidence((end - start).astype(np.float32), country, "the trained model"),
            Evidence(start.astype(np.float32), country),
            None if views.scene.is_blank else self._warning(opinion, familiar),
            clues,
            opinion=opinion,
        )

    def _warning(self, opinion: Opinion, familiar: float) -> str | None:
        limit = f"The trained model knows only {self._known.sum()} countries."
        if familiar < 0.5:
            return (
                f"{limit} This photo is unlike those it was trained on, so it counted for little."
            )
        if self._is_alone:
            return f"{limit} It names one of them for a photo from anywhere."
        if opinion.after @ self._known >= 0.25 * (opinion.before @ self._known):
            return None
        elsewhere = self._atlas.countries[int(opinion.after.argmax())]
        return f"{limit} Without it, the photo suggests {elsewhere.name}."

    def _by_country(self, values: Floats) -> Floats:
        spread = np.zeros(len(self._atlas.countries))
        spread[self._numbers] = values
        return spread


def open_source(context: EvidenceContext) -> Source | None:
    trained, is_alone = context.resources.trained, context.resources.name_vectors is None
    return Model(trained.model, context.atlas, is_alone) if trained else None
