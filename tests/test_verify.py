from dataclasses import replace

import pytest
from PIL import Image

from geoclue import Locator


def test_a_true_claim_is_supported_at_each_level_and_never_called_proof(cli, palace):
    [record] = cli("verify", palace, "--claim", "Beijing", "--format", "json").json
    assert list(record["levels"]) == ["country", "region", "town"]
    assert (
        {level["verdict"] for level in record["levels"].values()}
        == {record["verdict"]}
        == {"supported"}
    )
    assert "not proof" in cli("verify", palace, "--claim", "Beijing").words


def test_a_verdict_shows_only_the_clues_that_moved_it(locator, palace, tmp_path):
    shipped = locator.calibration
    for weight, expected in ((0, set()), (60, {True})):
        weights = {scene: own | {"clues: guide": weight} for scene, own in shipped.weights.items()}
        path = replace(shipped, weights=weights).save(tmp_path / "weighted.json")
        weighing = Locator(calibration=path)
        assert weighing.predict(palace).clues
        assert {clue.moved_answer for clue in weighing.verify(palace, "China").clues} == expected


def test_a_second_claim_does_not_replace_the_first(cli, palace):
    run = cli("verify", palace, "--claim", "Oslo", "--claim=Beijing")
    assert run.code == 2 and "--claim takes one value" in run.err and not run.out
    assert cli("predict", palace, "--crop", "0,0,99,99", "--crop", "0,0,50,50").code == 2


def test_a_false_claim_is_unlikely_and_names_the_alternative(locator, palace):
    checked = locator.verify(palace, "Kharkiv")
    assert checked.verdict == "unlikely" and checked.levels["country"].alternative == "China"
    assert checked.levels["town"].ratio < 0.1
    assert checked.countries == locator.predict(palace).countries  # The claim moves nothing.


def test_the_verdict_is_for_the_level_claimed(locator, palace):
    checked = locator.verify(palace, "Ürümqi")
    assert checked.levels["country"].verdict == "supported"
    assert checked.verdict == checked.levels["town"].verdict == "unlikely"
    assert list(locator.verify(palace, "China").levels) == ["country"]


@pytest.mark.parametrize("claim", ["Tuvalu", "United States", "Paris"])
def test_without_evidence_neither_a_rare_nor_a_common_place_is_decided(locator, tmp_path, claim):
    Image.new("RGB", (300, 300), "grey").save(tmp_path / "blank.png")
    assert locator.verify(tmp_path / "blank.png", claim).verdict == "undecided"


def test_a_prior_is_no_evidence_for_a_claim(locator, palace):
    for prior in ("Sweden", "Sweden@99%"):
        assert locator.verify(palace, "Sweden", priors=[prior]).verdict != "supported"


def test_a_claim_that_the_priors_rule_out_is_a_wrong_call(cli, palace):
    run = cli("verify", palace, "--claim", "Oslo", "--prior", "Asia")
    assert run.code == 2 and "Oslo" in run.err
