"""The vocabulary of things, its detectors, and what is said with them."""

import csv

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given, strategies
from PIL import Image, ImageOps

import geoclue
from geoclue import Regions, registry
from geoclue.things import rates
from geoclue.things.detectors import SHIPPED_FILE, Detectors

NAMES = list(geoclue.vocabulary())


@pytest.mark.parametrize(
    ("text", "things"),
    [
        ("Yellow center lines are usual", ["a yellow centre line"]),
        ("The poles are made of wood", ["wooden utility poles"]),
        ("White houses with red roofs", ["white houses", "red tiled roofs"]),
        ("Red wooden houses", ["red wooden houses"]),
        ("The flag is red. Houses are large", []),
    ],
)
def test_a_sentence_is_attached_to_the_things_that_it_describes(text, things):
    assert [own[0] for own in geoclue.things_in(text).things] == things


def test_see_takes_every_thing(locator):
    for name in NAMES:
        assert locator.understand([f"see:{name}"]).understood == [
            f"probably a country with: {name}"
        ]


def test_seeing_a_thing_says_more_than_not_seeing_it(locator, atlas):
    def odds(prior):
        limits = locator.understand([prior]).limits
        return limits[atlas.in_countries(["NL"])][0] - limits[atlas.in_countries(["DE"])][0]

    assert odds("see:yellow plates") > 2 and -0.5 < odds("see:no yellow plates") < 0
    assert odds("see:black and white kerbs and yellow plates") == pytest.approx(
        odds("see:yellow plates"), abs=0.1
    )


@given(
    strategies.sampled_from(NAMES), strategies.permutations(["SE", "FI", "KE", "BR", "JP", "TV"])
)
def test_a_difference_is_the_same_from_both_sides_and_never_contradicts_the_guide(thing, codes):
    found = rates.difference(thing, *codes[:2])
    assert found == rates.difference(thing, *codes[1::-1])
    assert not found or rates.level_of(thing, found.favours) >= rates.level_of(thing, found.against)


def test_two_countries_are_compared(cli):
    sweden, finland = cli("clues", "compare", "Sweden", "Finland").words.split("For Finland")
    assert "Dashed white edge lines" in sweden and "Signs in Finnish" in finland
    assert (
        "model-written" in finland
        and "lies in France" in cli("clues", "compare", "Paris", "SE").err
    )
    assert "snorkel" in cli("clues", "search", "Kenya", "camera").words


def test_a_detector_boxes_its_best_region_within_the_view():
    regions = Regions(patches=8, width=2)
    parts = np.tile([0.0, 1.0], (9, 1))
    parts[2] = 1, 0  # The top right one.
    own = (
        np.zeros((2, 2)),
        np.array([[4.0, 0], [-4, 0]]),
        np.full(2, -2.0),
        np.ones(2),
        np.ones(2, bool),
    )
    detectors = Detectors(regions, ["there", "absent"], *own)
    rows = detectors.applied(np.r_[1, 0, parts.ravel()][None])
    [seen] = detectors.sightings(rows, [(3, (0.5, 0, 1, 1))])
    assert (seen.thing, seen.box, seen.frame) == ("there", (0.75, 0, 1, 0.5), 3)
    assert detectors.features(rows).tolist() == [[1, 0]]


@pytest.mark.parametrize("name", ["siglip2", "siglip2-large"])
def test_each_shipped_detector_was_measured_and_is_right_three_times_in_four(name):
    shipped = registry.load_encoder(name).bundle.arrays(SHIPPED_FILE)
    assert set(shipped["names"]) <= set(NAMES) and len(shipped["names"]) > 100
    assert shipped["right"].min() >= 0.75


def test_no_test_photo_was_labelled(data):
    with (ROOT / "weights" / "sources" / "things.csv").open() as file:
        labelled = {p for row in csv.DictReader(file) for p in f"{row['yes']} {row['no']}".split()}
    for name in {photo.split("/")[0] for photo in labelled} - {"heritage"}:
        held_out = geoclue.read_dataset(data / name, "test").photos
        assert not labelled & {
            f"{name}/{one.file.split('/')[-1].split('.')[0]}" for one in held_out
        }
    assert len(labelled) > 1000


def test_a_box_follows_its_thing_through_a_mirror_and_a_border(locator, palace, tmp_path):
    def middle(picture):
        picture.save(tmp_path / "a.png")
        things = locator.observe(tmp_path / "a.png").photo.things
        [box] = [one.box for one in things if one.thing == "curved temple roofs"]
        return (box[0] + box[2]) / 2

    picture = Image.open(palace)
    assert middle(picture) < 0.5 < middle(ImageOps.mirror(picture))
    assert middle(ImageOps.expand(picture, (640, 0, 0, 0))) > 0.5


def test_a_clue_is_shown_only_if_its_things_are_seen(palace, tmp_path):
    (guide := tmp_path / "guide.txt").write_text(
        "Tall pagodas are common in China.\nPagodas stand among palm trees in China.\n"
    )
    [clue] = geoclue.Locator(clues=[str(guide)]).predict(palace).clues
    assert (clue.text, clue.seen) == ("Tall pagodas are common in China.", "curved temple roofs")


def test_why_not_compares_with_any_country_and_what_to_look_for_can_be_typed(cli, locator, palace):
    seen = locator.observe(palace)
    plain, asked = seen.answer(), seen.answer(why_not="Ireland")
    assert asked.countries == plain.countries and asked.why_not.code == "IE"
    assert {code for one in asked.evidence for code in (one.favours, one.against)} == {"CN", "IE"}
    assert asked.clues[0].against == "IE" and len(asked.look_for) == 3
    for one in asked.look_for:
        told = seen.answer([one.prior], why_not="Ireland")
        [ground] = [own for own in told.evidence if own.source == "prior"]
        assert ground.favours == one.favours and one not in told.look_for
    assert '--prior "see:traffic on the' in cli("predict", palace, "--why-not", "Ireland").out
