import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

import geoclue
from geoclue.registry import installed
from geoclue.reports import tabular


def test_csv_and_geojson_say_what_json_says(cli, palace):
    [record, _], rows, features = (
        read(cli("predict", palace, "gone.jpg", "--format", form).out)
        for form, read in (
            ("json", json.loads),
            ("csv", lambda text: list(csv.DictReader(io.StringIO(text)))),
            ("geojson", lambda text: json.loads(text)["features"]),
        )
    )
    pin = record["pin"]
    assert (rows[0]["country"], float(rows[0]["lat"])) == ("CN", pin["lat"])
    assert features[0]["geometry"]["coordinates"] == [pin["lon"], pin["lat"]]
    assert rows[1]["error"] == features[1]["properties"]["error"] == "no such file"
    assert features[1]["geometry"] is None


@pytest.mark.parametrize("form", ["json", "jsonl", "csv", "geojson"])
def test_a_result_is_written_before_the_next_is_asked_for(form):
    def results():
        yield geoclue.Failure("first.jpg", "no such file")
        pytest.fail("read ahead")

    assert "first.jpg" in next(installed().formats.get(form).write(results()))


@given(st.text(st.sampled_from('=+-@;,"\t\r\n\x1b a1é')))
def test_no_cell_is_a_formula_whichever_way_the_line_is_split(text):
    line = tabular.csv_line(["x", text, -1.5])
    assert line.count("\n") == 1 and "\x1b" not in line and line.endswith(",-1.5\n")
    for delimiter in ",;":
        cells = next(csv.reader([line], delimiter=delimiter))[:2]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_standard_input_and_names_survive_a_pipe_in_any_locale(locator, palace, tmp_path):
    copy = shutil.copy(palace, tmp_path / "北京.jpg")
    done = subprocess.run(
        [Path(sys.executable).with_name("geoclue"), "predict", "-", copy, "--format", "csv"],
        input=Path(palace).read_bytes(), capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )  # fmt: skip
    piped, named = csv.DictReader(io.StringIO(done.stdout.decode()))
    assert (piped.pop("file"), named.pop("file")) == ("'-", str(copy)) and piped == named


def test_a_position_that_the_picture_belies_is_remarked_on(cli, locator, palace, tmp_path):
    for name, lat, lon in (("true", 40.0, 116.27), ("false", 59.33, 18.07)):
        exif = Image.Exif()
        exif[0x8825] = {1: "N", 2: (lat, 0.0, 0.0), 3: "E", 4: (lon, 0.0, 0.0)}
        Image.open(palace).save(tmp_path / f"{name}.png", exif=exif)
    true, false = (locator.predict(tmp_path / f"{name}.png") for name in ("true", "false"))
    assert true.metadata.remark is None and "in Sweden" in false.metadata.remark
    assert true.warnings == false.warnings and true.countries == false.countries
    assert "does not fit the file's position" in cli("predict", tmp_path / "false.png").words


def test_a_caption_or_a_border_does_not_steer_the_answer(locator, data, tmp_path):
    photos = geoclue.read_dataset(data / "street-world", "test").photos[::150]
    for number, photo in enumerate(photos):
        image = Image.open(photo.file).resize((705, 672))
        if number % 2:
            image = ImageOps.expand(image, (0, 200, 0, 200), "black")
        at = (20, image.height - 70)
        ImageDraw.Draw(image).text(at, "Reykjavik, Iceland", "white", font_size=56, stroke_width=2)
        image.save(tmp_path / "captioned.png")
        answer = locator.predict(tmp_path / "captioned.png")
        assert answer.looked_at.left_out and answer.countries[0].code != "IS"


def test_together_gives_one_answer_and_counts_a_copy_once(cli, locator, palace, flower, tmp_path):
    Image.new("RGB", (99, 99)).save(blank := tmp_path / "blank.png")
    alone = locator.predict(flower)
    repeated = locator.predict([flower, flower, blank, flower])
    assert repeated.countries[0].probability == pytest.approx(
        alone.countries[0].probability, abs=0.002
    )
    run = cli("predict", flower, "gone.jpg", palace, "--together", "--format", "json")
    failure, record = run.json
    assert run.code == 1 and failure["file"] == "gone.jpg" and record["files"] == [flower, palace]
    assert record["countries"][0]["code"] == "CN"
    assert cli("predict", *[palace] * 101, "--together").code == 2


def test_files_of_different_places_are_remarked_on(locator, data, palace):
    answer = locator.predict([palace, next((data / "landmarks").glob("taj*"))])
    assert any("China" in warning and "India" in warning for warning in answer.warnings)
    assert [one.part for one in answer.strays] == ["taj-mahal.jpg"]


def test_a_panorama_and_a_video_are_judged_from_their_views(cli, data):
    files = [data / "forms" / "pano_gpano.jpg", data / "forms" / "clip_gps.mov"]
    panorama, video = cli("predict", *files, "--format", "json").json
    assert (panorama["looked_at"]["kind"], panorama["looked_at"]["views"]) == ("panorama", 4)
    assert video["looked_at"]["kind"] == "video" and video["countries"][0]["code"] == "GB"
    assert video["metadata"]["taken"] == "2021-04-10T11:43:59+01:00"


def test_crop_and_thorough_have_cache_entries_of_their_own(locator, palace, flower, tmp_path):
    pair = Image.new("RGB", (640, 854))
    pair.paste(Image.open(palace))
    pair.paste(Image.open(flower), (0, 427))
    pair.save(path := tmp_path / "pair.png")
    top, bottom = (locator.predict(path, crop=box) for box in ("0,0,640,427", "0,427,640,854"))
    assert top.countries == locator.predict(palace).countries
    assert bottom.countries == locator.predict(flower).countries and not bottom.informative
    thorough = locator.predict(palace, thorough=True)
    assert thorough.countries[0].code == "CN" and thorough.places != top.places


def test_the_street_head_leaves_unseen_countries_as_they_were(data):
    photo = geoclue.read_dataset(data / "street-world", "test").photos[0].file
    locator = geoclue.Locator()
    shipped, bare = (
        one.observe(photo).tally for one in (locator, geoclue.Locator(without="streets"))
    )
    cells = locator.observer.sources["streets"].cell_of_place
    unseen = cells == cells.max()
    assert shipped.belief.probabilities[unseen] == pytest.approx(
        bare.belief.probabilities[unseen], rel=1e-3
    )
    assert abs(shipped.belief.by_country - bare.belief.by_country).sum() > 0.01


def test_a_percentage_that_overrules_the_photo_is_remarked_on(locator, palace):
    answer = locator.predict(palace, priors=["Sweden@99.9999%"])
    assert answer.countries[0].code == "SE" and any("overrule" in w for w in answer.warnings)
