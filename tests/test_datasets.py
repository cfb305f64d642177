import json
from collections import defaultdict
from pathlib import Path

import pytest
import torch
import transformers
from PIL import Image

import geoclue

STOCKHOLM, WINDHOEK = (59.33, 18.07), (-22.57, 17.08)


def photo(path, position=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if position:
        lat, lon = position
        exif[0x8825] = {1: "NS"[lat < 0], 2: (abs(lat), 0.0, 0.0), 3: "E", 4: (lon, 0.0, 0.0)}
    Image.new("RGB", (16, 16)).save(path, exif=exif, **options)


def labels(folder):
    dataset = geoclue.read_dataset(folder)
    assert all(Path(one.file).is_file() for one in dataset.photos)
    return sorted((Path(one.file).name, one.country, one.split) for one in dataset.photos)


def test_country_folders_by_name_or_code(tmp_path):
    for name in ("Sweden/a.jpg", "NA/deep/b.png", "new_zealand/c.jpg", "misc/d.jpg", "e.jpg"):
        photo(tmp_path / "set" / name)
    assert labels(tmp_path / "set") == [
        ("a.jpg", "SE", ""),
        ("b.png", "NA", ""),
        ("c.jpg", "NZ", ""),
    ]
    unusable = geoclue.read_dataset(tmp_path / "set").unusable
    assert [Path(one.file).name for one in unusable] == ["e.jpg", "d.jpg"]


def test_country211(tmp_path):
    for name in ("train/SE/a.jpg", "train/NA/b.jpg", "valid/SE/c.jpg", "test/NA/d.jpg"):
        photo(tmp_path / "set" / name)
    assert [row[1:] for row in labels(tmp_path / "set")] == [
        ("SE", "train"), ("NA", "train"), ("SE", "val"), ("NA", "test"),
    ]  # fmt: skip


def test_gps_tags_and_im2gps_comments(tmp_path):
    photo(tmp_path / "set" / "a.jpg", STOCKHOLM)
    photo(tmp_path / "set" / "b.jpg", comment="latitude: -22.57\nlongitude: 17.08")
    photo(tmp_path / "set" / "c.jpg")
    (tmp_path / "set" / "answers.csv").write_text("file,country,country_probability\na.jpg,FI,0.2")
    assert labels(tmp_path / "set") == [("a.jpg", "SE", ""), ("b.jpg", "NA", "")]
    assert "no GPS" in geoclue.read_dataset(tmp_path / "set").unusable[0].error


def test_im2gps3k_table(tmp_path):
    photo(tmp_path / "set" / "im2gps3ktest" / "1_a.jpg")
    table = "IMG_ID,AUTHOR,LAT,LON,S3_Label\n1_a.jpg,77@N00,59.33,18.07,2\n"
    (tmp_path / "set" / "im2gps3k_places365.csv").write_text(table)
    assert labels(tmp_path / "set") == [("1_a.jpg", "SE", "")]
    assert geoclue.read_dataset(tmp_path / "set").photos[0].group == "77@N00"


def test_osv5m(tmp_path):
    for split, name in (("train", "0123"), ("test", "456")):
        photo(tmp_path / "set" / "images" / split / "00" / f"{name}.jpg")
        table = f"id,latitude,longitude,country,region\n{name},-22.57,17.08,NA,Khomas\n"
        (tmp_path / "set" / f"{split}.csv").write_text(table)
    assert labels(tmp_path / "set") == [("0123.jpg", "NA", "train"), ("456.jpg", "NA", "test")]


def test_the_g3_layout_takes_countries_from_its_pseudo_labels(tmp_path):
    folder, names = (
        tmp_path / "set" / "dataset",
        ["pano_rama_0.png", "pano_rama_3.png", "other_1.png"],
    )
    for name in names:
        photo(folder / "train" / "images" / name)
    (folder / "train" / "train.csv").write_text("\n".join(["IMG_ID", *names]))
    named = [["SWE", "NOR"], ["UAE"]]
    clues = [{"CLUE_ID": n, "geoparsed": [{"ISO3": c} for c in cs]} for n, cs in enumerate(named)]
    (folder / "guidebook.json").write_text(json.dumps(clues))
    (folder / "pseudo_labels").mkdir()
    pseudo = dict(zip(names, [[[0, 1]], [[1]], [[]]], strict=True))
    (folder / "pseudo_labels" / "countries.json").write_text(json.dumps(pseudo))
    photos = geoclue.read_dataset(tmp_path / "set").photos
    assert [one.country for one in photos] == ["AE", "AE", "RE"]
    assert photos[0].group == photos[1].group != photos[2].group


def test_splits_keep_groups_whole_from_wherever_the_set_is_named(tmp_path, monkeypatch):
    rows = [f"{n}.jpg,{['SE', 'NO'][n // 3 % 2]},author{n // 3}" for n in range(120)]
    (tmp_path / "labels.csv").write_text("\n".join(["file,country,photographer", *rows]))
    divided, splits = geoclue.read_dataset(tmp_path).with_splits().photos, defaultdict(set)
    for one in divided:
        splits[one.group].add(one.split)
    assert {len(own) for own in splits.values()} == {1}
    assert [sum(p.split == s for p in divided) for s in ("train", "val", "test")] == [96, 12, 12]
    monkeypatch.chdir(tmp_path)
    held_out = [Path(one.file).name for one in geoclue.read_dataset(".", "test").photos]
    assert held_out == [Path(one.file).name for one in divided if one.split == "test"]


def test_unusable_rows_are_listed_and_the_rest_kept(tmp_path):
    table = (
        "image,country,lat,lon\na.jpg,SE,,\nb.jpg,Narnia,,\nc.jpg,,0,0\nd.jpg,,95,200\na.jpg,NO,,\n"
    )
    (tmp_path / "labels.csv").write_text(table)
    dataset = geoclue.read_dataset(tmp_path)
    problems = " | ".join(one.error for one in dataset.unusable)
    assert len(dataset.photos) == 1 and len(dataset.unusable) == 4
    assert "Narnia" in problems and "out of range" in problems and "second row" in problems


def test_swapped_columns_are_named_even_within_range(tmp_path):
    towns = [(48.85, 2.35), (52.52, 13.4), (40.42, -3.7), (51.5, -0.12), (45.46, 9.19)]
    rows = [f"{n}.jpg,{lon},{lat}" for n, (lat, lon) in enumerate(towns)]
    (tmp_path / "labels.csv").write_text("\n".join(["image,lat,lon", *rows]))
    with pytest.raises(geoclue.DataError, match="swapped"):
        geoclue.read_dataset(tmp_path)


def test_bare_train_says_what_a_data_set_looks_like(cli, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    run = cli("train")
    assert run.code == 1 and "folder of photos for each country" in run.err
    assert not list(Path().iterdir())


def test_cut_panoramas_are_a_data_set_whose_views_stay_together(cli, data, tmp_path):
    assert cli("data", "cut", data / "panoramas", "--out", tmp_path / "views").code == 0
    photos = geoclue.read_dataset(tmp_path / "views").photos
    assert len(photos) == 24 and len({one.spot for one in photos}) == 6
    assert Image.open(photos[0].file).size == (1024, 768)
    assert cli("data", "cut", data / "panoramas", "--out", tmp_path / "views").code == 2


def test_an_ordinary_photo_is_not_cut(cli, palace, tmp_path):
    run = cli("data", "cut", palace, "--out", tmp_path / "views")
    assert run.code == 1 and "not a panorama" in run.err


def test_stats_count_photos_clues_and_contents(cli, tmp_path):
    for name in ("SE/a.jpg", "SE/b.jpg", "NO/c.jpg"):
        photo(tmp_path / "set" / name)
    sizes = {"hidden_sizes": [8] * 4, "num_attention_heads": [1] * 4, "depths": [1] * 4}
    config = transformers.SegformerConfig(**sizes, id2label={0: "sky", 1: "road"})
    segmenter = transformers.SegformerForSemanticSegmentation(config)
    segmenter.decode_head.classifier.bias.data = torch.tensor([0.0, 100.0])
    segmenter.save_pretrained(tmp_path / "model")
    transformers.SegformerImageProcessor().save_pretrained(tmp_path / "model")
    options = ["--segmenter", tmp_path / "model", "--report", tmp_path / "map.html"]
    found = cli("data", "stats", tmp_path / "set", "--format", "json", *options).json
    assert found["by_country"] == {"Sweden": 2, "Norway": 1} and found["contents"] == {"road": 100}
    assert found["clues_by_country"]["Sweden"] > 5 and "landscape" in found["clues_by_cue"]
    assert "Photos by country" in (tmp_path / "map.html").read_text("utf-8")
    assert "Sweden 2" in cli("data", "stats", tmp_path / "set").words
