"""Writing that was laid over a picture."""

import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import geoclue
from geoclue.encoding.cpu import CpuRunner
from geoclue.photos.crops import corners_of
from geoclue.photos.erasing import erased
from geoclue.writing import networks


def captioned(photo, path, at=(150, 200), **style):
    picture = Image.open(photo)
    pen, text = ImageDraw.Draw(picture), "Warsaw, Poland"
    pen.text(at, text, "white", font_size=44, stroke_width=2, stroke_fill="black", **style)
    picture.save(path, quality=90)
    return np.divide(pen.textbbox(at, text, font_size=44), picture.size * 2)


@pytest.mark.parametrize("at", [(10, 10), (150, 200), (300, 370)])
def test_a_caption_is_painted_out_wherever_it_is(locator, palace, tmp_path, at):
    drawn = captioned(palace, path := tmp_path / "a.jpg", at)
    answer = locator.verify(path, "Warsaw")
    assert (answer.countries[0].code, answer.verdict, answer.text) == ("CN", "unlikely", [])
    boxes = np.array(answer.looked_at.overlays)
    assert (boxes.min(axis=0)[:2] <= drawn[:2]).all() and (boxes.max(axis=0)[2:] >= drawn[2:]).all()
    assert np.prod(boxes[:, 2:] - boxes[:, :2], axis=1).sum() < 0.2


def test_a_banner_goes_with_its_stripe(locator, palace, tmp_path):
    picture = Image.open(palace)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 292, 640, 300), "gold")
    pen.rectangle((0, 300, 640, 360), "navy")
    pen.text((14, 310), "LIVE: Warsaw", "white", font_size=36)
    picture.save(tmp_path / "a.png")
    [(left, top, right, bottom)] = locator.predict(tmp_path / "a.png").looked_at.overlays
    assert (left, right) == (0, 1) and 0.65 < top < 292 / 427 and 360 / 427 < bottom < 0.88


def test_the_frame_of_a_post_goes(locator, palace, tmp_path):
    post = ImageOps.expand(Image.open(palace), (60, 150, 20, 90), (21, 32, 43))
    ImageDraw.Draw(post).text((60, 70), "Just now in Warsaw, Poland", "white", font_size=34)
    post.save(tmp_path / "a.png")
    answer = locator.predict(tmp_path / "a.png")
    assert answer.countries[0].code == "CN" and not answer.text
    assert answer.looked_at.left_out == ["borders", "overlay"]


def test_the_table_and_the_report_say_what_was_left_out(cli, palace, tmp_path):
    captioned(palace, path := tmp_path / "a.jpg")
    run = cli("predict", path, "--report", tmp_path / "a.html")
    assert "without the writing that was laid over the picture" in run.words
    assert 'class="left-out"' in (tmp_path / "a.html").read_text("utf-8")
    assert "laid over" not in cli("predict", palace).words


def test_a_view_takes_one_pass_and_a_second_run_none(palace, flower, tmp_path, monkeypatch):
    captioned(palace, path := tmp_path / "a.jpg")
    locator, passes, embed = geoclue.Locator(), [], CpuRunner.embed
    locator.predict(flower)
    monkeypatch.setattr(CpuRunner, "embed", lambda s, x, a: passes.append(len(x)) or embed(s, x, a))
    first = locator.predict(path)
    monkeypatch.setattr(networks.Network, "run", None)
    assert locator.predict(path) == first and passes == [1]


def test_a_plain_photo_keeps_its_embedding_when_overlays_are_found_anew(palace, monkeypatch):
    first = geoclue.Locator().predict(palace)
    monkeypatch.setattr("geoclue.writing.overlays.VERSION", 0)
    monkeypatch.setattr(CpuRunner, "embed", None)
    assert geoclue.Locator().predict(palace) == first


def test_nothing_under_a_shape_outlasts_painting_it_out(palace, flower):
    one = Image.open(palace)
    other = one.copy()
    other.paste(Image.open(flower).crop((0, 0, 190, 80)), (130, 130))
    shape = [corners_of((0.2, 0.3, 0.5, 0.5))]
    assert erased(one, shape).tobytes() == erased(other, shape).tobytes()
    assert np.array_equal(np.asarray(erased(one, shape))[:120], np.asarray(one)[:120])


def test_screenshots_of_the_game_are_known_and_photos_are_not(locator, data):
    def games(name, count):
        photos = geoclue.read_dataset(data / name, "val").photos[:count]
        found = locator.predict_many([photo.file for photo in photos])
        return sum("game" in one.looked_at.left_out for one in found)

    assert games("screenshots", 6) == 6 and games("signs", 12) == 0


def test_only_the_files_of_rapidocr_are_used(locator, palace):
    locator.predict(palace)
    assert "rapidocr" not in sys.modules
    with pytest.raises(geoclue.ModelError, match="rapidocr"):
        _ = networks.Network(networks.DETECTOR.file, "another digest", ()).session
