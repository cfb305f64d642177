"""A few known answers of the default encoder. The other tests use the small one."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

import geoclue
from geoclue import registry


@pytest.fixture(autouse=True)
def as_installed(monkeypatch):
    monkeypatch.delenv("GEOCLUE_ENCODER")


def test_it_is_the_default_and_one_setting_keeps_the_small_one(monkeypatch):
    assert {registry.default_encoder(training) for training in (False, True)} == {"siglip2-large"}
    monkeypatch.setenv("GEOCLUE_ENCODER", "siglip2")
    assert geoclue.Locator().resources.embedder.encoder.name == "siglip2"
    assert registry.default_encoder(for_training=True) == "siglip2-layers"


def test_answers_are_calibrated_and_need_no_text_side(cli, home, palace, flower, tmp_path):
    Image.new("RGB", (400, 300), "white").save(blank := tmp_path / "blank.png")
    ask = ("predict", palace, flower, blank, "--prior", "China@50%", "--format", "json")
    known, *vague = cli(*ask, "--report", tmp_path / "report.html").json
    assert known["made_with"]["encoder"] == "siglip2-large" and known["calibrated"]
    assert known["places"][0]["name"] == "Summer Palace" and known["clues"]
    assert [(one["informative"], one["pin"]["name"]) for one in vague] == [(False, "")] * 2
    encoder, compiled = registry.load_encoder("siglip2-large"), home / "cache" / "compiled"
    assert not list((home / "cache" / "embeddings").glob("texts-*"))
    [manifest] = compiled.glob(f"{encoder.key_of('image')}-image-*/manifest.json")
    assert json.loads(manifest.read_text())["precision"] == "int8"


def test_famous_sights_are_pinned(data):
    rows = list(csv.DictReader((data / "landmarks" / "places.csv").read_text("utf-8").splitlines()))
    answers = geoclue.Locator().predict_many([data / "landmarks" / row["file"] for row in rows])
    assert len(rows) == 5
    for row, answer in zip(rows, answers, strict=True):
        truth = float(row["approx_lat"]), float(row["approx_lon"])
        assert np.allclose((answer.pin.lat, answer.pin.lon), truth, atol=1)
        assert row["place"].startswith(answer.places[0].name)


def test_the_street_head_reads_inner_layers_and_helps_on_country_roads(data):
    photos = geoclue.read_dataset(data / "street-europe", "test").photos[:40]
    found = [
        geoclue.evaluate(geoclue.Locator(without=without), geoclue.Dataset("roads", photos))
        for without in ([], ["streets"])
    ]
    with_head, without = (one.figures["country_top_1"].value for one in found)
    assert with_head >= max(35, without + 10)
