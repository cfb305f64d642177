import html
import re
from dataclasses import replace

import pytest
from PIL import Image

from geoclue import Locator


def test_a_true_claim_is_supported_at_each_level_and_never_called_proof(cli, data):
    ask = "verify", next((data / "landmarks").glob("*sydney*")), "--claim", "Sydney"
    [record] = cli(*ask, "--format", "json").json
    assert list(record["levels"]) == ["country", "region", "town"]
    assert {level["verdict"] for level in record["levels"].values()} == {"supported"}
    assert record["verdict"] == "supported" and "not proof" in cli(*ask).words


def test_a_verdict_shows_only_the_clues_that_moved_it_or_tell_countries_apart(
    locator, palace, tmp_path
):
    shipped = locator.calibration
    for weight in (0, 60):
        weights = {scene: own | {"clues: guide": weight} for scene, own in shipped.weights.items()}
        path = replace(shipped, weights=weights).save(tmp_path / "weighted.json")
        weighing = Locator(calibration=path)
        assert weighing.predict(palace).clues
        clues = weighing.verify(palace, "China").clues
        assert all(clue.moved_answer or clue.against for clue in clues)
        assert any(clue.moved_answer for clue in clues) == bool(weight)


def test_several_claims_are_compared(cli, palace, tmp_path):
    ask = "verify", palace, "--claim", "Oslo", "--claim=China"
    [record] = cli(*ask, "--format", "json").json
    assert [one["verdict"] for one in record["claims"]] == ["unlikely", "supported"]
    assert record["verdict"] == "unlikely" and record["reason"] == record["claims"][0]["reason"]
    assert "Claims Oslo <1% unlikely China" in cli(*ask, "--report", tmp_path / "a.html").words
    assert record["claims"][1]["reason"] in html.unescape((tmp_path / "a.html").read_text("utf-8"))
    assert "unlikely | supported" in cli(*ask, "--format", "csv").out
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


def test_the_verdict_is_one_sentence_with_its_rival_and_its_record(locator, palace):
    assert re.fullmatch(
        r"The claim of Oslo is unlikely: the picture clearly points to China "
        r"\(.*%, [\d,]+ km away\), and not to Norway \(under 1%\); in tests on countries, "
        r"\d+ in 100 such verdicts were wrong\.",
        locator.verify(palace, "Oslo").reason,
    )
    assert "not been measured" in Locator(without=["clues"]).verify(palace, "Oslo").reason


@pytest.mark.parametrize(
    ("claim", "levels"),
    [
        ("Summer Palace", "country region town sight"), ("39.99, 116.27", "country region town"),
        ("Giverny", "country region town"), ("northern China", "country area"), ("Alps", "area"),
        ("near:Beijing,100km", "country area"), ("not Europe", "area"),
        ("Uluru", "country region sight"),
    ],
)  # fmt: skip
def test_any_kind_of_place_can_be_claimed(locator, palace, claim, levels):
    assert list(locator.verify(palace, claim).levels) == levels.split()


def test_an_ambiguous_claim_follows_the_priors(locator, palace):
    assert "Texas" in locator.verify(palace, "Paris", priors=["Texas"]).claim.understood


def test_a_spliced_video_is_supported_nowhere(locator, data):
    checked = locator.verify(
        data / "faults" / "spliced.mp4", ["Agra", "Sydney", "India", "Australia"]
    )
    assert "supported" not in [one.verdict for one in checked.claims]
    [warning] = [one for one in checked.warnings if "one place" in one]
    assert "India" in warning and "Australia" in warning and "frame" in checked.strays[0].part
