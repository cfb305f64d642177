"""Belief, combining and claims, on a toy atlas."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from toy_world import COUNTRIES, SIZE, TOWNS, Says, atlas, observe, photo

from geoclue import Adjustment, Calibration, Evidence, Shift, load_atlas
from geoclue.arrays import softmax
from geoclue.inference.belief import Belief
from geoclue.inference.candidates import everywhere
from geoclue.photos.photo import together
from geoclue.reports.terminal import describe

weights = arrays(np.float32, SIZE, elements=st.floats(-4, 4, width=32))
countries = st.sampled_from(COUNTRIES)
PRIORS = st.lists(
    st.sampled_from(["Europe", "Japan@60%", "terrain:coast", "see:drives on the left", "Peru"]),
    unique=True,
)


def towards(*towns, by=8.0):
    return by * np.isin(TOWNS, towns).astype(np.float32)


def by_place(answer):
    found = {place.name: place.probability for place in answer.places}
    return np.array([found.get(town, 0) for town in TOWNS])


@given(weights, weights, weights)
def test_the_belief_is_the_normalised_sum_of_the_evidence(one, other, expected):
    observed = observe(a=Says(one), b=Says(Evidence(other, weight=0.5)), c=Says(expected=expected))
    assert by_place(observed.answer(top=SIZE)) == pytest.approx(
        softmax(one + other / 2 + expected), abs=1e-4
    )


@given(weights, PRIORS)
def test_each_level_sums_to_one_and_agrees_with_the_others(values, priors):
    answer = observe(a=Says(values)).answer(priors, top=SIZE)
    for guesses in (answer.regions, answer.places):
        assert sum(guess.probability for guess in guesses) == pytest.approx(1, abs=2e-3)
        for country in answer.countries:
            inside = sum(guess.probability for guess in guesses if guess.country == country.code)
            assert inside == pytest.approx(country.probability, abs=1e-3)
    pinned = atlas().nearest(answer.pin.lat, answer.pin.lon)
    assert atlas().country_of(pinned).code == answer.countries[0].code


@given(weights, countries)
def test_an_excluded_place_gets_nothing_and_the_rest_keep_their_odds(values, code):
    observed = observe(a=Says(values))
    excluded = atlas().in_countries([code])
    found = by_place(observed.answer(exclude=[code], top=SIZE))
    assert not found[excluded].any()
    assert found[~excluded] == pytest.approx(softmax(values[~excluded]), abs=1e-4)


@given(weights, weights, st.permutations("abcd"))
def test_the_order_of_sources_is_of_no_account(one, other, order):
    halving = Adjustment(lambda so_far: Shift(Evidence(-so_far.picture / 2)))
    clipping = Adjustment(lambda so_far: Shift(Evidence(-np.maximum(so_far.picture - 1, 0))))
    sources = {"a": Says(one), "b": Says(other), "c": Says(halving), "d": Says(clipping)}
    shuffled = observe(**{name: sources[name] for name in order})
    assert shuffled.answer() == observe(**sources).answer()
    assert shuffled.tally.picture == pytest.approx(np.minimum((one + other) / 2, 1), abs=1e-5)


@given(weights, st.floats(-50, 50))
def test_only_differences_between_places_matter(values, constant):
    plain, raised = (observe(a=Says(values + c)).answer(top=SIZE) for c in (0, constant))
    assert by_place(raised) == pytest.approx(by_place(plain), abs=2e-4)


@given(arrays(np.float32, 250, elements=st.floats(-4, 4, width=32)))
def test_evidence_by_country_is_that_of_each_of_its_places(values):
    grouped, spread = Evidence(values, atlas().country), Evidence(values[atlas().country])
    assert observe(a=Says(grouped)).answer() == observe(a=Says(spread)).answer()


@given(weights, weights, PRIORS, st.lists(st.just("Oslo"), max_size=1))
def test_the_grounds_add_up_to_the_odds_of_the_two_leading_countries(one, other, priors, exclude):
    answer = observe(a=Says(one / 4), b=Says(expected=other / 4)).answer(priors, exclude)
    leader, *others = answer.countries
    assert {ground.source for ground in answer.evidence} == {
        "a",
        "b",
        *["prior"] * bool(priors + exclude),
    }
    total = sum(ground.shift for ground in answer.evidence)
    if others:
        assert total == pytest.approx(np.log(leader.probability / others[0].probability), abs=0.05)
    else:
        assert answer.evidence[-1].shift == 20 and answer.evidence[-1].favours == leader.code


def test_a_ground_that_speaks_against_the_answer_says_so():
    answer = observe(a=Says(towards(*TOWNS[:4], by=3)), b=Says(towards(*TOWNS[4:8], by=1))).answer()
    assert [(g.favours, g.against, g.shift) for g in answer.evidence] == [
        ("SE", "NO", 3),
        ("NO", "SE", -1),
    ]


@given(weights, st.floats(0.05, 0.9))
def test_the_radius_holds_its_share_of_the_belief(values, share):
    belief = observe(a=Says(values)).tally.belief
    pin = belief.pin(share)
    assert (
        belief.probabilities[atlas().km_from(pin.lat, pin.lon) <= pin.radius_km].sum()
        >= share - 1e-4
    )
    assert belief.pin(share + 0.05).radius_km >= pin.radius_km


def pin_of(shares, rest=0.0):
    """On the whole atlas. `rest` is spread evenly."""
    whole = load_atlas()
    probabilities = np.full(len(whole), rest / len(whole) + 1e-12, np.float32)
    for name, share in shares.items():
        probabilities[whole.names.index(name)] += share
    return Belief(everywhere(whole), np.log(probabilities)).pin(0.8)


@pytest.mark.parametrize(
    ("shares", "rest", "named"),
    [
        ({"Ponte Vecchio": 0.55, "Michelangelo's David": 0.3, "Pisa": 0.15}, 0, "Ponte Vecchio"),
        ({"London Eye": 0.51}, 0.49, "London Eye"),
        ({"London Eye": 0.4, "Tower Bridge": 0.3, "Big Ben": 0.3}, 0, "London"),
        (
            {"Mount Rushmore": 0.4, "Crazy Horse Memorial": 0.3, "Custer State Park": 0.3},
            0,
            "near ",
        ),
        ({"Singapore Botanic Gardens": 0.45, "Novena": 0.3, "Sentosa": 0.25}, 0, "Singapore"),
        ({"Golden Gate Bridge": 0.4, "Los Angeles": 0.3, "Fresno": 0.3}, 0, "California"),
        ({"Summer Palace": 0.4, "Beihai Park": 0.2, "Nanjing": 0.4}, 0, "China"),
        ({"Hermitage Museum": 0.4, "Moscow": 0.3, "Kazan": 0.3}, 0, "Russia"),
        ({"Hermitage Museum": 0.45, "Saint Petersburg": 0.2}, 0.35, "Russia"),
    ],
)
def test_a_pin_is_the_favourite_or_is_named_no_finer_than_its_radius(shares, rest, named):
    name = pin_of(shares, rest).name
    assert name.startswith(named) if named == "near " else name == named


@given(weights)
def test_a_place_with_half_the_belief_is_the_pin(values):
    answer = observe(a=Says(3 * values)).answer()
    best, pin = answer.places[0], answer.pin
    if best.probability > 0.5:
        assert (pin.lat, pin.lon) == (best.lat, best.lon)
    assert pin.level != "town" or best.probability >= 0.495 or pin.radius_km <= 50


def test_an_answer_with_little_to_go_on_names_no_place():
    answer = observe(a=Says(expected=towards("Oslo", "Lima", "Tokyo"))).answer(["Norway"])
    assert not answer.informative and (answer.pin.name, answer.pin.level) == ("", None)
    assert "Oslo" not in describe(answer) and "Norway" in describe(answer)


@given(st.integers(1, 6))
def test_copies_count_once_and_different_views_for_less_than_their_number(count):
    source = Says(lambda seen: np.tile(towards("Lima", by=1), (len(seen.embeddings), 1)))
    copies = observe(together([photo()] * count), a=source).tally.picture.max()
    views = observe(
        together([photo(seed=n) for n in range(count + 1)]), a=source
    ).tally.picture.max()
    assert copies == pytest.approx(1) and 1 < views < count + 1


def test_a_calibration_holds_for_the_revision_that_it_was_fitted_with():
    scenes = dict.fromkeys(["road", "street", "town", "nature", "close"], {"a": 0.25})  # noqa: RUF024
    fitted = Calibration("toy", scenes, {"a": ""}, fitted_on={"toys": 100})
    same = observe(calibration=fitted, a=Says(towards("Lima")), silent=Says())
    assert same.tally.picture.max() == pytest.approx(2) and same.answer().calibrated
    changed = observe(calibration=replace(fitted, sources={"a": "old"}), a=Says(towards("Lima")))
    assert changed.tally.picture.max() == pytest.approx(8) and not changed.answer().calibrated
    assert not observe(calibration=fitted, b=Says()).answer().calibrated


@pytest.mark.parametrize(
    "broken",
    [
        lambda _: 1 / 0,
        lambda _: exit(3),
        lambda _: "Sweden",
        np.zeros(SIZE + 1),
        np.full(SIZE, np.nan),
        np.full(SIZE, np.inf),
        Evidence(np.zeros(3), np.full(SIZE, 3)),
        [Evidence(np.zeros(SIZE))] * 2,
        Adjustment(lambda so_far: so_far.picture.fill(0)),
        Adjustment(lambda _: Shift(Evidence(np.zeros(2)))),
    ],
)
def test_a_source_that_fails_is_named_and_costs_only_its_own_evidence(broken):
    sound = Says(towards("Lima"))
    found, expected = observe(a=sound, bad=Says(broken)).answer(), observe(a=sound).answer()
    assert found.warnings[0].startswith("The source bad failed")
    assert replace(found, warnings=found.warnings[1:]) == expected


def test_a_failure_on_one_photo_costs_no_other():
    source = Says(lambda seen: towards("Lima") * (1 / int(seen.name)))
    found = observe(*map(photo, "101"), a=source)
    assert [bool(one.failures) for one in found] == [False, True, False]
    assert [one.tally.picture.max() for one in found] == [8, 0, 8]


def test_an_observation_does_not_change():
    values = towards("Lima")
    observed = observe(a=Says(values))
    first = observed.answer()
    values[:] = 0
    observed.answer(["Sweden"]).countries.clear()
    with pytest.raises(FrozenInstanceError):
        observed.tally = None
    for array in (
        observed.tally.picture,
        observed.tally.belief.probabilities,
        observed.photo.embeddings,
    ):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    assert observed.answer() == first


@given(weights, countries)
def test_what_is_expected_before_the_photo_is_no_evidence_for_a_claim(expected, code):
    checked = observe(a=Says(expected=expected)).verify(code)
    assert checked.verdict == "undecided" and checked.levels["country"].ratio == 1


@given(weights, countries)
def test_a_claim_moves_nothing_and_evidence_for_it_raises_its_ratio(values, code):
    observed = observe(a=Says(values))
    checked = observed.verify(code)
    assert (checked.countries, checked.pin) == (observed.answer().countries, observed.answer().pin)
    helped = observe(a=Says(values), b=Says(np.log(3) * atlas().in_countries([code]))).verify(code)
    assert helped.levels["country"].ratio == pytest.approx(
        3 * checked.levels["country"].ratio, rel=0.11
    )


def test_verdicts_follow_the_evidence_level_by_level():
    observed = observe(a=Says(towards("Tokyo", by=12)))
    verdicts = [observed.verify(claim).verdict for claim in ("Tokyo", "Japan", "Sapporo", "Peru")]
    assert verdicts == ["supported", "supported", "unlikely", "unlikely"]
