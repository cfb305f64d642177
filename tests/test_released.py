"""What users stored with each release opens whole."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

import geoclue
from geoclue.calibration import stored as calibration
from geoclue.clues.importing import open_clues


@pytest.fixture
def released(tmp_path, home):
    folder = ROOT.parent / "shared" / "released" / "d853038"
    if not folder.is_dir():
        pytest.skip("needs the stored samples in ../shared/released")
    copy = shutil.copytree(folder, tmp_path / "released", copy_function=shutil.copyfile)
    for path in [copy, *copy.rglob("*")]:
        path.chmod(0o700)
    shutil.copytree(copy / "home" / "data", home / "data")
    return copy


def test_a_calibration_opens_whole_and_only_when_asked(cli, released, palace):
    [path] = (released / "home" / "data" / "calibrations").iterdir()
    stored, opened = json.loads(path.read_text()), geoclue.Locator(calibration="mapillary")
    assert stored.pop("format") == 1 and stored.pop("uses_street_head")
    assert "streets" in opened.calibration.sources
    for scene, weights in stored.pop("weights").items():
        columns = opened.calibration.weights[scene].items()
        assert {re.sub("^(names|popularity): ", "", name): w for name, w in columns} == weights
    assert {name: getattr(opened.calibration, name) for name in stored} == stored
    answer = opened.predict(palace)
    assert answer.calibrated and answer.made_with.calibration == "mapillary"
    [unasked] = cli("predict", palace, "--format", "json").json
    assert unasked["made_with"]["calibration"] == "built-in"
    assert unasked["countries"] != answer.to_record()["countries"]


def test_guides_that_shared_a_weight_each_keep_it(released):
    [path] = (released / "home" / "data" / "calibrations").iterdir()
    stored = json.loads(path.read_text().replace("clues: guide", "clues: guidebook"))
    path.write_text(json.dumps(stored | {"clue_sources": {"a.md": "1", "guidebook:b.md": "2"}}))
    weights = calibration.read(path).weights["road"]
    assert weights["clues: a.md"] == weights["clues: guidebook:b.md"] == 28.459


def test_imported_clues_open_whole(cli, released, data):
    assert "mine 2 2" in cli("clues", "list").words
    stored = open_clues("mine")
    assert [(one.text[:12], one.origin, one.countries) for one in stored.clues] == [
        ("Red wooden b", "notes.md", ["SE"]),
        ("White marble", "notes.md", ["IN"]),
    ]
    taj = data / "landmarks" / "taj-mahal.jpg"
    assert geoclue.Locator(clues=["mine"]).predict(taj).countries[0].code == "IN"


def test_a_model_opens_and_the_changelog_cleans_it(cli, released, data):
    photos = geoclue.read_dataset(data / "street-europe", "val").photos
    swedish = [photo.file for photo in photos if photo.country == "SE"][:8]
    taj = data / "landmarks" / "taj-mahal.jpg"
    ask = ["predict", taj, *swedish, "--model", released / "model", "--format", "json"]
    before = cli(*ask)
    leaders = [record["countries"][0] for record in before.json]
    assert leaders[0]["code"] == "IN" and leaders[0]["probability"] > 0.95
    assert sum(leader["code"] == "SE" for leader in leaders) >= 5
    assert "can give away" in before.err
    assert any(clue["moved_answer"] for record in before.json for clue in record["clues"])
    [code] = re.findall(r'python -c "(.*)" MODEL', (ROOT / "CHANGELOG.md").read_text("utf-8"))
    subprocess.run([sys.executable, "-c", code, released / "model"], check=True)
    after = cli(*ask)
    assert (after.out, after.err) == (before.out, "")
    assert '"photos"' not in (released / "model" / "geoclue-model.json").read_text()


def test_a_plugin_still_works(installed, released, tmp_path, palace):
    install = [sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path / "site"]
    subprocess.run([*install, released / "plugin"], check=True)
    run = installed("predict", palace, "--clues", "postcards", PYTHONPATH=str(tmp_path / "site"))
    assert "Temple towers" in run.words
