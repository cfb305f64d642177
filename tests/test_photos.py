import csv

import numpy as np
import pytest
from PIL import Image, ImageOps

from geoclue import PhotoError
from geoclue.photos.metadata import read_metadata
from geoclue.photos.reading import decode, open_file, open_image

UNSUPPORTED = (".heic", ".jxl", ".mov")


def shown(path, least_side=10_000):
    with open_file(path) as file:
        return decode(open_image(file), least_side)


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_as_pillow_turns_them(tmp_path, palace, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"turned.{suffix}"
    Image.open(palace).reduce(8).save(path, exif=exif)
    with path.open("rb") as file:
        assert difference(shown(path), ImageOps.exif_transpose(Image.open(file))) == 0


def test_real_files_have_their_size_and_position(data):
    for row in csv.DictReader((data / "forms" / "expected.csv").read_text().splitlines()):
        path = data / "forms" / row["file"]
        if path.suffix in UNSUPPORTED:
            with pytest.raises(PhotoError):
                shown(path)
            continue
        assert shown(path).size == (int(row["width"]), int(row["height"])), path.name
        with open_file(path) as file:
            found = read_metadata(open_image(file))
        expected = [float(row[key] or 0) for key in ("lat", "lon")]
        assert [found.lat or 0, found.lon or 0] == pytest.approx(expected, abs=1e-5), path.name
        assert (found.lat is None) == (expected == [0, 0])


def test_colour_profiles_deep_greys_and_transparency_show_as_in_a_viewer(data):
    forms = data / "forms"
    reference, adobe = shown(forms / "made_srgb_reference.jpg"), forms / "made_adobe_rgb.jpg"
    assert difference(shown(adobe), reference) < difference(Image.open(adobe), reference) * 0.75
    assert 40 < np.asarray(shown(forms / "made_grey16.png")).mean() < 200
    assert shown(forms / "webp_alpha.webp").getpixel((0, 0)) == (255, 255, 255)


def test_reduced_decoding_gives_nearly_the_same_view(tmp_path, palace):
    Image.open(palace).resize((4000, 3000)).save(tmp_path / "large.jpg", quality=92)
    reduced, whole = shown(tmp_path / "large.jpg", 336), shown(tmp_path / "large.jpg")
    assert reduced.size == (500, 375)
    assert difference(reduced.resize((224, 224)), whole.resize((224, 224))) < 2


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    (tmp_path / "huge.ppm").write_bytes(b"P6 20000 20000 255\n" + bytes(100))
    with pytest.raises(PhotoError, match="250 megapixels"):
        shown(tmp_path / "huge.ppm")
