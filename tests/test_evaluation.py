import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import geoclue
from geoclue.evaluation import hierarchical, metrics
from geoclue.evaluation.metrics import Outcome

FAR_APART = [(21.3, -157.9), (46.0, 7.75), (1.3, 103.8), (33.4, -112.1), (51.5, -0.1), (39.7, -105)]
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
        ("c.jpg,north,1,val", "not a number of degrees"),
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
def test_a_simulated_user_moves_the_answer_towards_the_truth(cli, folder, flower, kind):
    """The flower tells little, so the priors decide."""
    spots = "".join(f"{n}.jpg,{lat},{lon}\n" for n, (lat, lon) in enumerate(FAR_APART * 3))
    (folder / "labels.csv").write_text(f"image,lat,lon\n{spots}")
    for number in range(3 * len(FAR_APART)):
        shutil.copy(flower, folder / f"{number}.jpg")
    unaided, aided = (
        cli("eval", folder, "--format", "json", *options).json
        for options in ([], ["--simulate", kind])
    )
    assert aided["given"] and not unaided["given"]
    assert aided["figures"]["geoscore"]["value"] > unaided["figures"]["geoscore"]["value"] + 100


def test_simulated_claims(cli, folder):
    figures = cli("eval", folder, "--simulate", "claims", "--format", "json").json["figures"]
    assert figures["true_country_claims_supported"]["value"] == 50  # One label is wrong.
    assert figures["best_wrong_country_claims_supported"]["value"] == 50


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


def test_a_calibration_applies_only_when_it_is_asked_for(cli, data, home, tmp_path):
    photos = [p for p in geoclue.read_dataset(data / "street-europe").photos if p.country == "GB"]
    rows = [f"{photo.file},GB" for photo in photos[:110]]
    (labels := tmp_path / "Britain.csv").write_text("\n".join(["image,country", *rows]))
    ask = ["predict", data / "landmarks" / "taj-mahal.jpg", "--format", "json"]
    before = cli(*ask)
    assert "--calibration britain" in cli("calibrate", labels).words
    after = cli(*ask)
    assert (after.out, after.err) == (before.out, "")
    assert after.json[0]["made_with"]["calibration"] == "built-in"
    [asked] = cli(*ask, "--calibration", "Britain").json
    assert asked["calibrated"] and asked["countries"] != before.json[0]["countries"]
    for form in ("table", "json", "jsonl", "csv", "geojson"):
        assert "britain" in cli(*ask[:2], "--format", form, "--calibration", "britain").out
    (home / "config").mkdir()
    (home / "config" / "config.toml").write_text('calibration = "britain"')
    assert cli(*ask, "--report", tmp_path / "page.html").json == [asked]
    assert "your calibration britain" in (tmp_path / "page.html").read_text("utf-8")
    assert cli(*ask, "--calibration", "built-in").out == before.out
    assert "There are: built-in, britain" in cli(*ask, "--calibration", "britian").err
    (places := tmp_path / "places.csv").write_text("name\nAgra\nLondon")
    assert "fitted for another" in cli(*ask, "--places", places).err


def test_calibrating_fits_the_radius_and_each_guide_apart(cli, data, tmp_path, monkeypatch):
    rows = (data / "heritage" / "labels.csv").read_text("utf-8").splitlines()
    monkeypatch.chdir(tmp_path)
    labels = "\n".join([rows[0], *(f"{data}/heritage/{row}" for row in rows[1::5])])
    Path("sites.csv").write_text(labels, "utf-8")
    for name, text in (
        ("a", "Pagodas have tiled roofs in China. Stone cathedrals are common in France."),
        ("b", "Bollards are red in Italy. Snowy peaks are common in Mexico."),
    ):
        Path(name).mkdir()
        Path(name, "guide.md").write_text(text)
    guides = ["--clues", "a/guide.md", "--clues", "b/guide.md"]
    assert cli("calibrate", "sites.csv", *guides, "--out", "fitted.json").code == 0
    weights = json.loads(Path("fitted.json").read_text())["weights"]["town"]
    assert len({weight for name, weight in weights.items() if name.startswith("clues")}) == 2
    found = cli("eval", "sites.csv", "--format", "json", "--calibration", "fitted.json").json
    assert found["calibration"] == "sites"
    assert 72 <= found["figures"]["within_radius"]["value"] <= 88
    monkeypatch.chdir("a")
    locator = geoclue.Locator(calibration="../fitted.json")
    assert locator.predict(data / "landmarks" / "taj-mahal.jpg").calibrated


def test_without_a_built_in_calibration_only_widespread_photos_count_unasked(cli, data, tmp_path):
    photos = geoclue.read_dataset(data / "im2gps3k", "val").photos
    towns = ["New York", "London", "Paris", "Tokyo", "Rome", "Beijing", "Madrid", "Toronto"]
    (places := tmp_path / "places.csv").write_text("\n".join(["name", *towns]))
    codes = {"US", "GB", "FR", "JP", "IT", "CN", "ES", "CA"}
    ask = ["predict", photos[0].file, "--places", places, "--format", "json"]
    [unfitted] = cli(*ask).json
    for name, countries in (("narrow", {"US"}), ("wide", codes)):
        rows = [f"{p.file},{p.country}" for p in photos if p.country in countries]
        rows = rows[:: len(rows) // 100][:100]
        (tmp_path / f"{name}.csv").write_text("\n".join(["image,country", *rows]))
        assert cli("calibrate", tmp_path / f"{name}.csv", "--places", places).code == 0
        run = cli(*ask)
        if name == "narrow":
            assert run.json == [unfitted] and "--calibration narrow" in run.err
    [general] = run.json
    assert general["calibrated"] and general["made_with"]["calibration"] == "wide (general part)"
    assert [p["name"] for p in general["places"]] == [p["name"] for p in unfitted["places"]]


def test_too_few_photos_cannot_calibrate(cli, folder, home):
    run = cli("calibrate", folder)
    assert run.code == 1 and "at least 100" in run.err and not (home / "data").exists()


def test_a_calibration_holds_only_for_the_clues_it_was_fitted_with(locator, palace):
    path = replace(locator.calibration, clue_sources={"guide": "since edited"}).save()
    assert not geoclue.Locator(calibration=path).predict(palace).calibrated


def test_a_newer_or_damaged_calibration_is_named(cli, locator, palace):
    path = locator.calibration.save()
    for text, said in ((json.dumps({"format": 99}), "newer geoclue"), ("{", "damaged")):
        path.write_text(text)
        assert cli("predict", palace).code == 0
        run = cli("predict", palace, "--calibration", path)
        assert run.code == 1 and said in run.err and str(path) in run.err
