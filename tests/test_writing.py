"""Output files: which format they get, and that they destroy nothing."""

import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

AREA = {"type": "Polygon", "coordinates": [[[100, 20], [120, 20], [120, 50], [100, 50]]]}


@pytest.fixture
def inputs(tmp_path, monkeypatch, palace):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for folder in ("set", "guides"):
        Path(folder).mkdir()
    shutil.copy(palace, "set/a.jpg")
    Image.new("RGB", (64, 64), "grey").save("set/b.ppm")  # It has no zero byte.
    Path("set/labels.csv").write_text("image,country\na.jpg,CN")
    Path("places.csv").write_text("name\nBeijing")
    Path("area.geojson").write_text(json.dumps(AREA))
    Path("guides/guide.html").write_text("<p>Pagodas are common in China.")
    Path("link.csv").symlink_to("places.csv")
    os.link("places.csv", "hard.csv")
    Path("here").symlink_to(".")


@pytest.mark.parametrize(
    "command",
    [
        "predict set/a.jpg --places places.csv --output places.csv",
        "predict set/a.jpg --places places.csv --output link.csv",
        "predict set/a.jpg --places link.csv --output here/places.csv",
        "predict set/a.jpg --places places.csv --output hard.csv",
        "predict set --output set/labels.csv",
        "predict set/b.ppm --format csv --output set/b.ppm",
        "predict set/a.jpg --format csv --output set/b.ppm",
        "predict set/a.jpg --prior area:area.geojson@70% --output area.geojson",
        "verify set/a.jpg --claim Peru --exclude area:area.geojson --output area.geojson",
        "predict set/a.jpg --clues guidebook:guides --report guides/guide.html",
        "eval set --clues guides/guide.html --report guides/guide.html",
        "data stats set --clues guides --report guides/guide.html",
        "calibrate set --out set/labels.csv",
        "calibrate set --places places.csv --out link.csv",
    ],
)
def test_a_run_does_not_write_over_its_inputs(cli, inputs, command):
    target = Path(command.split()[-1])
    before, run = target.read_bytes(), cli(*command.split())
    assert run.code == 2 and "will not replace it" in run.err and target.read_bytes() == before


def test_earlier_results_among_the_photos_are_replaced(cli, inputs):
    assert [cli("predict", "set", "--output", "set/found.csv").code for _ in range(2)] == [0, 0]


def test_results_that_cannot_take_their_place_are_kept(cli, inputs, monkeypatch):
    Path("open.csv").write_text("earlier")
    move = Path.replace

    def refuse(draft, target):
        if target.name == "open.csv":
            raise PermissionError(13, "Access is denied")
        return move(draft, target)

    monkeypatch.setattr(Path, "replace", refuse)
    run = cli("predict", "set/a.jpg", "--output", "open.csv", "--report", "page.html")
    [kept] = Path.cwd().glob("open-new-*.csv")
    assert run.code == 1 and str(kept) in run.err and "China" in kept.read_text("utf-8")
    assert Path("open.csv").read_text() == "earlier" and Path("page.html").exists()


def test_what_was_typed_decides_the_format_then_the_ending_then_the_config(cli, inputs, home):
    def start(name, *options):
        assert cli("predict", "set/a.jpg", "--output", name, *options).code == 0
        return Path(name).read_text("utf-8")[:9]

    (home / "config").mkdir()
    (home / "config" / "config.toml").write_text('format = "jsonl"')
    assert start("a.CSV") == start("a.dat", "--format", "csv") == "file,erro"
    assert start("a.txt") == "set/a.jpg" and start("plain") == '{"file": '
    for name in ("a.xlsx", "a.shp"):
        run = cli("predict", "set/a.jpg", "--output", name)
        assert run.code == 2 and ".geojson" in run.err and not Path(name).exists()


@pytest.mark.parametrize("form", ["table", "json", "jsonl", "csv", "geojson"])
def test_a_crop_from_the_config_shows_in_every_format(cli, inputs, home, form):
    (home / "config").mkdir()
    (home / "config" / "config.toml").write_text('crop = "0,0,100%,85%"')
    run = cli("predict", "set/a.jpg", "--format", form, "--report", "page.html")
    assert "0%,0%,100%,85%" in run.out and "0%,0%,100%,85%" in Path("page.html").read_text("utf-8")
