import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import geoclue
from geoclue.evaluation import fitting, hierarchical, metrics
from geoclue.evaluation.metrics import Outcome
from geoclue.locating.evidence import Evidence

LABELS = "image,lat,lon,split\na.jpg,39.999,116.275,test\nb.jpg,-22.57,17.08,val\n"


@pytest.fixture
def folder(tmp_path, palace):
    folder = tmp_path / "set"
    folder.mkdir()
    for name in ("a.jpg", "b.jpg"):
        shutil.copy(palace, folder / name)
    (folder / "labels.csv").write_text(LABELS)
    return folder


def test_figures_match_a_count_by_hand():
    errors, ranks = [0.5, 25, 300, 3000], [1, 1, 5, np.inf]
    outcomes = [
        Outcome(str(n), "SE" if n else "NO", ranks[n], errors[n], 0.5, 100) for n in range(4)
    ]
    values = {name: figure.value for name, figure in metrics.summarise(outcomes).items()}
    assert [values[f"within_{km}_km"] for km in metrics.THRESHOLDS_KM] == [25, 50, 50, 75, 75]
    assert [values[f"country_top_{count}"] for count in metrics.RANKS] == [50, 75, 75]
    assert (values["median_km"], values["within_radius"], values["calibration_error"]) == (
        162.5,
        50,
        0,
    )
    assert values["country_top_1_averaged"] == pytest.approx(66.667)
    assert values["geoscore"] == pytest.approx(
        np.mean(5000 * np.exp(-np.array(errors) / 1492.7)), abs=0.01
    )


def test_intervals_widen_when_photos_share_a_group():
    def width(group_size):
        outcomes = [Outcome(str(n // group_size), "SE", 1 + n // 20 % 2) for n in range(400)]
        figure = metrics.summarise(outcomes)["country_top_1"]
        return figure.high - figure.low

    assert width(20) > 3 * width(1)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffImage;Latitude;Longitude;Split\r\na.jpg;39,999;116,275;Test\r\n;;;\r\nb.jpg;-22,57;17,08;validation\r\n",
        "My photos\n\nfilename\tlat\tlng\tsplit\tcountry\n a.jpg \t39.999\t116.275\ttest\tchina\n"
        "b.jpg\t−22.57\t17.08\tval\tNA\nTotal\t17.429\t133.355",
    ],
)
def test_labels_as_spreadsheets_save_them(folder, text):
    clean = geoclue.read_dataset(folder)
    assert [photo.country for photo in clean.photos] == ["CN", "NA"]
    (folder / "labels.csv").write_text(text, "utf-8")
    assert geoclue.read_dataset(folder) == clean


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("c.jpg,116.3,39.9,val", "swapped"),
        ("c.jpg,north,1,val", "not a decimal number"),
        ("c.jpg,39,9,116,3,val", "more cells"),
        ("c.jpg,,,val", "needs a country"),
    ],
)
def test_a_bad_row_is_named(cli, folder, row, said):
    (folder / "labels.csv").write_text(LABELS + row)
    run = cli("eval", folder)
    assert run.code == 1 and re.search(f"line 4.*{said}", run.err)


def test_eval_scores_and_labels_a_simulated_user(cli, folder):
    unaided = cli("eval", folder, "--format", "json").json
    assert unaided["given"] is None and unaided["figures"]["within_200_km"]["value"] == 50
    aided = cli("eval", folder, "--simulate", "country")
    assert "Given the answer" in aided.out and "Country top 1, % 100.0" in aided.words
    assert cli("eval", folder, "--split", "train").code == 2


@pytest.mark.parametrize("kind", ["continent", "terrain", "describe"])
def test_the_other_simulated_users_run(cli, folder, kind):
    record = cli("eval", folder, "--split", "test", "--simulate", kind, "--format", "json").json
    assert record["given"] and record["figures"]["country_top_1"]["value"] == 100


def test_simulated_claims(cli, folder):
    figures = cli("eval", folder, "--simulate", "claims", "--format", "json").json["figures"]
    assert figures["true_country_claims_supported"]["value"] == 50  # One label is wrong.


def test_an_unreadable_photo_is_counted_and_fails_the_run(cli, folder):
    (folder / "b.jpg").unlink()
    run = cli("eval", folder, "--format", "json")
    assert run.code == 1 and run.json["photos"] == 1 and "b.jpg" in run.json["failures"][0]["file"]


def test_the_recipe_chooses_a_country_and_then_one_of_its_largest_cities(locator, folder, atlas):
    cities = [
        atlas.names[p] for p in hierarchical.largest_cities(atlas, atlas.country_number["US"])
    ]
    assert len(cities) == 30 and cities[0] == "New York City" and "Brooklyn" not in cities
    dataset = geoclue.read_dataset(folder)
    assert geoclue.evaluate(locator, dataset, "hierarchical").figures["within_2500_km"].value == 50
    given = geoclue.evaluate(locator, dataset, "hierarchical", "country").figures
    assert given["country_top_1"].value == given["within_2500_km"].value == 100


def test_fitting_recovers_the_weights_that_made_the_data():
    random, true = np.random.default_rng(0), np.array([2.0, 0.0, -1.0])
    examples = []
    for _ in range(600):
        columns = random.normal(size=(3, 3000)).astype(np.float32)
        truth = np.argmax(true @ columns + random.gumbel(size=3000))
        is_truth = np.arange(3000) == truth
        evidence = [Evidence(str(n), column) for n, column in enumerate(columns)]
        km = np.where(is_truth, 0, 20_000).astype(np.float32)
        sample = fitting.sample_places(evidence, columns[0], is_truth, km, random)
        examples.append(fitting.Example(np.ones(1), *sample, 1.0))
    assert fitting.fit_weights(examples, np.zeros(3))[0] == pytest.approx(true, abs=0.2)


def test_calibrating_on_real_photos_is_stored_and_used(cli, data, tmp_path, palace):
    rows = (data / "heritage" / "labels.csv").read_text("utf-8").splitlines()
    labels = tmp_path / "sites.csv"
    labels.write_text(
        "\n".join([rows[0], *(f"{data}/heritage/{row}" for row in rows[1::5])]), "utf-8"
    )
    before = cli("eval", labels, "--format", "json").json["figures"]
    assert before["country_top_1"]["value"] > 30
    assert cli("calibrate", labels).code == 0
    after = cli("eval", labels, "--format", "json")
    assert "your calibration on sites" in after.err and after.json["figures"] != before
    assert 72 <= after.json["figures"]["within_radius"]["value"] <= 88
    assert cli("predict", palace, "--format", "json").json[0]["calibrated"]


def test_too_few_photos_cannot_calibrate(cli, folder, home):
    run = cli("calibrate", folder)
    assert run.code == 1 and "at least 100" in run.err and not (home / "data").exists()


def test_a_calibration_holds_only_for_the_clues_it_was_fitted_with(locator, palace):
    replace(locator.calibration, clue_sources={"guide": "since edited"}).save()
    assert not geoclue.Locator().predict(palace).calibrated


def test_a_newer_or_damaged_calibration_is_named(cli, locator, palace):
    path = locator.calibration.save()
    for text, said in ((json.dumps({"format": 99}), "newer geoclue"), ("{", "damaged")):
        path.write_text(text)
        run = cli("predict", palace)
        assert run.code == 1 and said in run.err and str(path) in run.err
