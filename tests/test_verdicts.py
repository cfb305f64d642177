"""The rules that every verdict keeps, on a toy atlas."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from toy_world import COUNTRIES, SIZE, TOWNS, Says, atlas, observe, observer, photo

from geoclue import Calibration, Source, load_atlas, require_places
from geoclue.evidence.contract import Evidence
from geoclue.observation import PartlyRead
from geoclue.photos.photo import together

weights = arrays(np.float32, SIZE, elements=st.floats(-9, 9, width=32))
# The laxest thresholds that a fit can give, so that the rules alone must hold.
LAX = Calibration(
    "toy",
    verdicts={"country": [1 / 3, 3], "town": [1 / 3, 3]},
    least_beliefs={"country": 0.5, "town": 0.5},
)
CLAIMS = [*COUNTRIES, *TOWNS]


def results(values, expected=None, **options):
    observed = observe(calibration=LAX, a=Says(values, expected))
    return dict(zip(CLAIMS, observed.verify(CLAIMS, **options).claims, strict=True))


def own(result):
    return list(result.levels.values())[-1]


def only(*towns):
    return np.isin(TOWNS, towns).astype(np.float32)


@given(weights, weights)
def test_claims_that_exclude_each_other_are_never_both_supported(values, expected):
    found = results(values, expected)
    supported = [
        require_places(claim)[0].covers(atlas())
        for claim in CLAIMS
        if found[claim].verdict == "supported"
    ]
    assert all((one & other).any() for one, other in combinations(supported, 2))


@given(weights, weights)
def test_a_supported_claim_leads_the_answer_and_an_unlikely_one_does_not(values, expected):
    for result in results(values, expected).values():
        finding = own(result)
        if result.verdict == "supported":
            assert finding.probability >= max(0.5, 2.99 * finding.rival_probability)
        if result.verdict == "unlikely":
            assert finding.probability <= 0.5


@given(weights, weights)
def test_a_part_is_never_more_certain_than_the_whole(values, expected):
    for result in results(values, expected).values():
        country = result.levels["country"].verdict
        assert result.verdict != "supported" or country == "supported"
        assert result.verdict == "unlikely" or country != "unlikely"


@given(st.floats(2, 6))
def test_a_claim_that_beats_the_world_but_not_its_rival_is_unlikely(lift):
    """Japan is much photographed and fits badly, so Norway fits far better than the average."""
    expected = 4 * only("Tokyo", "Osaka") - 4 * only("Lima", "Oslo")
    found = results(np.float32(lift) * only("Oslo") + 16 * only("Lima"), expected)
    assert (found["NO"].verdict, own(found["NO"]).alternative) == ("unlikely", "Peru")
    assert found["PE"].verdict == "supported" and own(found["NO"]).rival_km > 10_000


@given(st.floats(0, 15), st.floats(0, 4), st.sampled_from(COUNTRIES))
def test_a_rare_place_that_the_picture_fits_is_not_unlikely(rarity, lift, code):
    inside = atlas().in_countries([code]).astype(np.float32)
    found = results(np.float32(lift) * inside, -np.float32(rarity) * inside)
    own_towns = [town for town, is_inside in zip(TOWNS, inside, strict=True) if is_inside]
    assert "unlikely" not in [found[claim].verdict for claim in (code, *own_towns)]


def test_a_prior_that_hides_the_best_place_does_not_make_the_next_supported():
    observed = observe(calibration=LAX, a=Says(12 * only("Tokyo") + 4 * only("Oslo")))
    checked = observed.verify("Norway", priors=["Europe"])
    assert checked.countries[0].probability > 0.9 and checked.verdict == "undecided"


class ByView(Source):
    """Each view's first number names the town that it shows."""

    def read(self, photo):
        return Evidence(9 * np.eye(SIZE, dtype=np.float32)[photo.features[0][:, 0].astype(int)])


@given(
    st.lists(st.sampled_from(["Tokyo", "Osaka"]), min_size=2, max_size=5),
    st.integers(0, 5),
    st.booleans(),
)
def test_a_part_from_elsewhere_is_named_and_the_whole_not_supported(towns, at, is_planted):
    towns = [towns[0]] * len(towns)
    towns[at:at] = ["Lima"] * is_planted
    views = [photo(f"{town}-{n}", seed=n) for n, town in enumerate(towns)]
    for town, view in zip(towns, views, strict=True):
        view.features[0][0, 0] = TOWNS.index(town)
    [observed] = observer(LAX, a=ByView()).observe([PartlyRead(together(views))], are_many=False)
    checked = observed.verify("Japan")
    assert [one.part.partition("-")[0] for one in checked.strays] == ["Lima"] * is_planted
    assert (checked.verdict == "supported") != is_planted


@pytest.mark.parametrize(
    ("shown", "other"), [("Sagrada Família", "Camp Nou"), ("Big Ben", "Tower Bridge")]
)
def test_a_sight_is_told_from_another_in_its_town(monkeypatch, shown, other):
    whole = load_atlas()
    monkeypatch.setattr("toy_world.atlas", lambda: whole)
    values = 14 * np.array([name == shown for name in whole.names], np.float32) * whole.is_sight
    right, wrong = observe(calibration=LAX, a=Says(values)).verify([shown, other]).claims
    assert (right.verdict, wrong.verdict) == ("supported", "unlikely")
    assert wrong.levels["town"].verdict == "supported" and shown in wrong.reason
