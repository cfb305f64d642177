import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import geoclue
from geoclue.atlas.geometry import km_between, to_points

CONTRACT = {
    "file", "error", "calibrated", "informative", "warnings", "countries", "regions", "places",
    "pin", "evidence", "clues", "priors", "metadata", "made_with", "looked_at", "text", "strays",
    "why_not", "look_for",
}  # fmt: skip


def km(pin, lat, lon):
    return km_between(to_points(pin.lat, pin.lon), to_points(lat, lon))


def test_first_run_locates_a_photo_and_prints_no_library_warnings(installed, palace):
    run = installed("predict", palace)
    assert run.code == 0
    assert "Countries China" in run.words and "█" in run.out and "8 times in 10" in run.words
    assert [line for line in run.err.splitlines() if not line.startswith(("Down", "Compil"))] == []
    assert max(map(len, run.out.splitlines()[1:])) <= 80


def test_json_follows_the_contract_and_its_parts_agree(cli, palace):
    [record] = cli("predict", palace, "--format", "json", "--top", 3).json
    assert set(record) == CONTRACT and record["file"] == palace and record["error"] is None
    assert record["calibrated"] and record["informative"]
    for level in ("countries", "regions", "places"):
        shares = [guess["probability"] for guess in record[level]]
        assert len(shares) == 3 and shares == sorted(shares, reverse=True) and sum(shares) < 1.001
    assert record["countries"][0]["code"] == "CN"
    assert geoclue.countries_at(*np.array([[record["pin"]["lat"]], [record["pin"]["lon"]]])) == [
        "CN"
    ]
    assert record["countries"][0]["probability"] >= record["regions"][0]["probability"]


def test_the_api_gives_what_the_command_gives(cli, locator, palace):
    [record] = cli("predict", palace, "--format", "json", "--prior", "Asia").json
    assert locator.predict(palace, priors=["Asia"]).to_record() == record


def test_famous_places_are_pinned(locator, data):
    rows = csv.DictReader((data / "landmarks" / "places.csv").read_text().splitlines())
    for row in [row for row in rows if not row["file"].startswith("denali")]:
        pin = locator.predict(data / "landmarks" / row["file"]).pin
        assert km(pin, float(row["approx_lat"]), float(row["approx_lon"])) < 25, row["file"]


def test_a_bad_file_in_a_batch_costs_only_its_own_result(cli, tmp_path, palace, flower):
    folder = tmp_path / "photos"
    (folder / "later").mkdir(parents=True)
    shutil.copy(flower, folder / "a.JPG")
    (folder / "b.jpg").write_bytes(Path(palace).read_bytes()[:50_000])
    shutil.copy(palace, folder / "later" / "c.jpg")
    (folder / "notes.txt").write_text("no photo")
    (folder / "._a.jpg").write_text("a resource fork")
    (folder / "later" / "loop").symlink_to(folder)
    run = cli("predict", folder, "--format", "jsonl")
    records = [json.loads(line) for line in run.out.splitlines()]
    assert [Path(record["file"]).name for record in records] == ["a.JPG", "b.jpg", "c.jpg"]
    assert set(records[1]) == {"file", "error"} and records[2]["countries"][0]["code"] == "CN"
    error, passed_over = run.err.splitlines()
    assert run.code == 1 and "b.jpg" in error and "1 other file" in passed_over


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"text", "not an image"),
        (9000, "truncated"),
        (30, "truncated"),
    ],
)
def test_an_unreadable_file_gets_one_line(cli, tmp_path, palace, content, cause):
    path = tmp_path / "bad.jpg"
    if content is not None:
        path.write_bytes(
            Path(palace).read_bytes()[:content] if isinstance(content, int) else content
        )
    run = cli("predict", path)
    [line] = run.err.splitlines()
    assert run.code == 1 and not run.out and "bad.jpg" in line and cause in line


def test_without_a_photo_the_message_completes_the_call(cli):
    run = cli("predict", "--prior", "New Zealand")
    assert run.code == 2 and "geoclue predict --prior 'New Zealand' photo.jpg" in run.err


def test_name_and_metadata_do_not_feed_the_answer(locator, tmp_path, palace):
    exif = Image.Exif()
    exif[0x8825] = {1: "S", 2: (33.0, 52.0, 0.0), 3: "E", 4: (151.0, 12.0, 0.0)}
    Image.open(palace).save(tmp_path / "sydney.png", exif=exif)
    Image.open(palace).save(tmp_path / "plain.png")
    tagged, plain = (locator.predict(tmp_path / name) for name in ("sydney.png", "plain.png"))
    assert (tagged.metadata.lat, tagged.metadata.lon) == (-33.866667, 151.2)
    assert (tagged.countries, tagged.pin) == (plain.countries, plain.pin)


def blank_images():
    yield from (
        Image.new("RGB", (400, 300), colour) for colour in ("white", "black", "grey", "blue")
    )
    yield Image.fromarray(
        np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8)
    )
    page = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(page).multiline_text(
        (20, 20), "The minutes of the last meeting were read.\n" * 20, "black"
    )
    yield page


@pytest.mark.parametrize("image", list(blank_images()))
def test_an_image_of_nothing_says_so(locator, tmp_path, image):
    image.save(tmp_path / "nothing.png")
    answer = locator.predict(tmp_path / "nothing.png")
    assert not answer.informative and answer.warnings and not answer.clues
    assert answer.countries[0].probability <= 0.3


def test_cached_and_fresh_answers_are_the_same(cli, home, palace, monkeypatch):
    fresh = cli("predict", palace, "--format", "json", "--no-cache").out
    assert not list(home.glob("cache/embeddings/photos-*"))
    assert cli("predict", palace, "--format", "json").out == fresh
    monkeypatch.setattr("geoclue.encoding.sessions.run", lambda *_: pytest.fail("embedded again"))
    assert cli("predict", palace, "--format", "json").out == fresh


def test_a_corrupt_cache_costs_nothing_but_time(cli, home, palace):
    expected = cli("predict", palace).out
    next(home.glob("cache/embeddings/photos-*.sqlite")).write_bytes(b"rubbish" * 1000)
    run = cli("predict", palace)
    assert (run.code, run.out) == (0, expected) and "without the cache" in run.err
    assert cli("predict", palace).err == ""


def test_output_follows_its_ending_and_destroys_nothing(cli, tmp_path, palace):
    output = tmp_path / "answers.jsonl"
    assert cli("predict", palace, "--output", output).out == ""
    written = output.read_text()
    assert json.loads(written)["file"] == palace
    assert cli("predict", "missing.jpg", "--output", output).code == 1
    assert output.read_text() == written
    photo = shutil.copy(palace, tmp_path / "photo.jpg")
    assert cli("predict", "--output", photo, palace).code == 2
    assert photo.read_bytes() == Path(palace).read_bytes()


def test_a_file_name_cannot_drive_the_terminal(cli, tmp_path, palace):
    run = cli(
        "predict", shutil.copy(palace, tmp_path / "\x1b]0;x\x07[red]å.jpg"), "\x1b[2Jgone.jpg"
    )
    assert "\x1b" not in run.out + run.err and "\\x1b]0;x\\x07[red]å.jpg" in run.out


def test_config_sets_defaults_and_options_win(cli, home, palace):
    (home / "config").mkdir()
    config = home / "config" / "config.toml"
    config.write_text('\ufefftop = 2\r\nformat = "json"\n[predict]\nprior = "Japan"\n')
    [record] = cli("predict", palace).json
    assert len(record["regions"]) == 2 and record["countries"][0]["code"] == "JP"
    assert len(cli("predict", palace, "--top", 4).json[0]["regions"]) == 4
    for mistake, named in (
        ("tpo = 2", "tpo"),
        ("top = 0", "top"),
        ('device = "tpu"', "tpu"),
        ("top =", "TOML"),
    ):
        config.write_text(mistake)
        run = cli("predict", palace)
        assert run.code == 2 and named in run.err and "config.toml" in run.err


def test_user_places_replace_the_atlas(cli, tmp_path, palace):
    places = tmp_path / "worldcities.csv"
    places.write_text(
        '"city","city_ascii","lat","lng","country","iso2","iso3","admin_name","capital","population","id"\n'
        '"Beijing","Beijing","39.9","116.4","China","CN","CHN","Beijing","primary","1","1"\n'
        '"Windhoek","Windhoek","-22.57","17.08","Namibia","NA","NAM","Khomas","","","2"\n'
        '"Nablus","Nablus","32.22","35.26","West Bank","XW","XWB","","","","3"\n'
    )
    [record] = cli("predict", palace, "--places", places, "--format", "json").json
    assert record["pin"]["name"] == "Beijing" and not record["calibrated"]
    assert {country["code"] for country in record["countries"]} == {"CN", "NA", "PS"}

    places.write_text('name\nKyoto\n"Paris, Texas"\n')
    answer = geoclue.Locator(places=places).predict(palace)
    assert [(place.name, place.country) for place in answer.places] == [
        ("Kyoto", "JP"),
        ("Paris, Texas", "US"),
    ]
    places.write_text("name\nKyoto\nXanadu Prime\n")
    assert "line 3" in cli("predict", palace, "--places", places).err
