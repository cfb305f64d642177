"""Fitting, on a toy atlas whose photos are drawn under known weights."""

from dataclasses import replace

import numpy as np
import pytest
from toy_world import SIZE, Says, atlas, observer, photo

from geoclue.calibration import likelihood
from geoclue.calibration.fitting import Examples
from geoclue.datasets.dataset import Labelled, group_weights
from geoclue.evaluation.evaluation import error_km
from geoclue.evidence.contract import Evidence
from geoclue.observation import PartlyRead

COUNT = 600


@pytest.fixture(scope="module")
def drawn():
    """The truth follows twice the first source, and owes nothing to the second."""
    random, world = np.random.default_rng(0), atlas()
    useful, noise = random.normal(size=(2, COUNT, SIZE)).astype(np.float32)
    truths = np.argmax(2 * useful + random.gumbel(size=useful.shape), axis=1)
    labelled = [
        Labelled(str(n), world.country_of(t).code, (world.lat[t], world.lon[t]), "", str(n), str(n))
        for n, t in enumerate(truths)
    ]
    read = {one.file: PartlyRead(photo(one.file)) for one in labelled}
    examples = Examples(labelled, read, dict.fromkeys(read, 1.0), {"toys": COUNT})
    return examples, observer(
        useful=Says(lambda seen: useful[int(seen.name)]),
        noise=Says(lambda seen: noise[int(seen.name)] if int(seen.name) % 2 else None),
    )


def test_fitting_finds_each_sources_weight_and_changes_nothing_it_is_given(drawn):
    examples, unfitted = drawn
    before = replace(unfitted.calibration)
    weights = examples.fit_weights(unfitted).weights["town"]
    assert weights == pytest.approx({"useful": 2, "noise": 0}, abs=0.25)
    assert unfitted.calibration == before and not before.weights


def test_fitted_doubt_makes_the_percentages_and_the_radius_hold(drawn):
    examples, unfitted = drawn
    scenes = ["road", "street", "town", "nature", "close"]
    too_sure = replace(
        unfitted.calibration, weights={s: {"useful": 2.8, "noise": 0} for s in scenes}
    )
    fitted = examples.fit_doubt(unfitted.under(too_sure))
    assert fitted.temperature == pytest.approx(1.4, abs=0.2)
    found = unfitted.under(fitted).observe(examples.read_from.values())
    pairs = [(one, observed.answer()) for one, observed in zip(examples.photos, found, strict=True)]
    right = np.mean([answer.countries[0].code == one.country for one, answer in pairs])
    assert np.mean([a.countries[0].probability for _, a in pairs]) == pytest.approx(right, abs=0.04)
    held = np.mean([error_km(one, a.pin.lat, a.pin.lon) <= a.pin.radius_km for one, a in pairs])
    assert 0.78 <= held <= 0.88 and all(answer.calibrated for _, answer in pairs)


def test_a_sample_of_many_places_recovers_the_weights_that_made_the_data():
    random, true = np.random.default_rng(0), np.array([2.0, 0.0, -1.0])
    examples = []
    for _ in range(600):
        columns = random.normal(size=(3, 3000)).astype(np.float32)
        is_truth = np.arange(3000) == np.argmax(true @ columns + random.gumbel(size=3000))
        evidence = dict(zip("abc", map(Evidence, columns), strict=True))
        km = np.where(is_truth, 0, 20_000).astype(np.float32)
        sample = likelihood.sample_places(evidence, columns[0], is_truth, km, random)
        examples.append(likelihood.Example(np.ones(1), *sample, 1.0))
    found = likelihood.fit_weights(examples, dict.fromkeys("abc", 0.0))
    assert found[0] == pytest.approx(true, abs=0.2)


def test_a_group_counts_by_the_square_root_of_its_size():
    photos = [Labelled("", "SE", None, "", group, "") for group in "aaaaaaaaab"]
    weights = group_weights(photos)
    assert (sum(weights[:9]), weights[9]) == pytest.approx((3, 1))
