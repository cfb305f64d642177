import csv
import io
import shutil
import sys
from itertools import product

import av
import numpy as np
import pillow_jxl  # noqa: F401 (lets Pillow write JPEG XL)
import pytest
from PIL import Image, ImageDraw, ImageOps

from geoclue import InMemory, PhotoError, UsageError
from geoclue.photos import colour, jpeg_xl, panoramas
from geoclue.photos.crops import WHOLE_BOX, Crop, inside_borders, part
from geoclue.photos.finding import find_photos
from geoclue.photos.opening import open_photo
from geoclue.photos.views import read_frames


def shown(path, least_side=10_000):
    with open_photo(path) as opened:
        return opened.frames(least_side)[0]


def views_of(path, crop=None):
    with open_photo(path) as opened:
        return read_frames(opened, 336, crop and Crop.read(crop))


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
        assert shown(path).size == (int(row["width"]), int(row["height"])), path.name
        with open_photo(path) as opened:
            found = opened.metadata()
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


def test_high_dynamic_range_looks_like_the_same_scene_in_srgb(data):
    hdr, plain = data / "forms" / "avif_hdr_gps.avif", shown(data / "forms" / "gainmap_gps.jpg")
    assert difference(shown(hdr), plain) < difference(Image.open(hdr).convert("RGB"), plain) * 0.7


def test_formats_are_known_by_content(data, tmp_path):
    names = ["iphone_rot_gps.heic", "lossy.jxl", "avif_rot.avif", "clip_gps.mov", "rgb24.bmp"]
    for number, name in enumerate(names):
        shutil.copy(data / "forms" / name, tmp_path / f"{number}{['.JPG', '', '.txt'][number % 3]}")
    (tmp_path / "notes").write_text("BM is no bitmap")
    found = find_photos([tmp_path])
    assert [shown(path, 50).size for path in found] == [
        shown(data / "forms" / name, 50).size for name in names
    ]


@pytest.mark.parametrize(
    ("name", "module", "package"),
    [
        ("iphone_rot_gps.heic", "pillow_heif", "pillow-heif"),
        ("lossy.jxl", "pillow_jxl", "pillow-jxl-plugin"),
        ("clip_gps.mov", "av", "av"),
    ],
)
def test_a_missing_extra_is_named(data, monkeypatch, tmp_path, name, module, package):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(PhotoError, match=f"pip install {package}$"):
        shown(data / "forms" / name)
    (tmp_path / "geoclue").mkdir()
    (tmp_path / "geoclue" / "pipx_metadata.json").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "geoclue"))
    with pytest.raises(PhotoError, match=f"pipx inject geoclue {package}$"):
        shown(data / "forms" / name)


@pytest.mark.parametrize("size", [(64, 64), (1001, 333), (640, 480), (9000, 17)])
@pytest.mark.parametrize("container", [False, True])
def test_a_jpeg_xl_files_size_is_read_from_its_header(size, container):

    Image.new("RGB", size).save(encoded := io.BytesIO(), "JXL", use_container=container, effort=1)
    assert jpeg_xl.size_of(encoded.getvalue()) == size


def test_a_truncated_file_of_any_form_is_an_error(data, tmp_path):
    # The first picture of these ends early in the file, and is whole.
    whole = {"stereo.mpo", "gainmap_gps.jpg", "display_p3.jpg"}
    for path in sorted((data / "forms").iterdir()):
        if path.suffix not in (".csv", ".txt", ".md") and path.name not in whole:
            (cut := tmp_path / path.name).write_bytes(path.read_bytes()[: path.stat().st_size // 2])
            with pytest.raises(PhotoError):
                shown(cut, 336)


@pytest.mark.parametrize("ending", [b"\xff\xd9", bytes(400_000)], ids=["marker", "zeros"])
def test_a_jpeg_that_was_cut_and_then_filled_up_is_an_error(tmp_path, palace, ending):
    Image.open(palace).save(whole := io.BytesIO(), "JPEG", quality=90)
    (tmp_path / "cut.jpg").write_bytes(whole.getvalue()[:40_000] + ending)
    with pytest.raises(PhotoError, match="truncated"):
        shown(tmp_path / "cut.jpg", 200)


def test_a_grey_margin_is_not_a_truncation(tmp_path, palace):
    ImageOps.expand(Image.open(palace), (0, 0, 0, 101), (128, 128, 128)).save(tmp_path / "a.jpg")
    assert shown(tmp_path / "a.jpg").size == (640, 528)


def test_spheres_are_recognised_and_wide_photos_are_not(data, tmp_path, palace):
    for path in [*(data / "panoramas").glob("*.jpg"), *(data / "forms").glob("*pano*")]:
        found = views_of(path)
        assert (found.kind, len(found.views())) == ("panorama", 4), path.name
    for height, kind in ((320, "photo"), (160, "wide photo")):
        Image.open(palace).crop((0, 100, 640, 100 + height)).save(tmp_path / "wide.png")
        assert views_of(tmp_path / "wide.png").kind == kind
    framed = ImageOps.expand(Image.open(palace).crop((0, 120, 640, 420)), 6, "white")
    assert not panoramas.is_all_round(framed)


def test_views_face_where_the_papers_do():
    # Red holds the bearing and green the height, so each pixel says where it was taken from.
    across, down = np.meshgrid(np.arange(1440) * 255 / 1440, np.arange(720) * 255 / 720)
    sphere = Image.fromarray(np.dstack([across, down, down]).round().astype(np.uint8))
    views = panoramas.cut(sphere, 400)
    centres = np.array([view.getpixel((200, 150))[:2] for view in views]) / 255 * [360, 180]
    assert views[0].size == (400, 300)
    assert centres == pytest.approx(
        np.array([[225, 105], [315, 105], [45, 105], [135, 105]]), abs=2
    )
    assert np.ptp(np.asarray(views[0])[:, 30, 0]) == 0  # Verticals stay straight.


def write_video(path, pictures, seconds_each, key_every=12, **options):
    with av.open(str(path), "w", options=options) as video:
        settings = {"g": str(key_every), "sc_threshold": "1000000000"}
        stream = video.add_stream("mpeg4", 5, settings, width=320, height=240, bit_rate=2_000_000)
        for picture in pictures:
            for _ in range(5 * seconds_each):
                video.mux(stream.encode(av.VideoFrame.from_image(picture.resize((320, 240)))))
        video.mux(stream.encode())


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_video_gives_its_distinct_frames_and_no_more_than_eight(tmp_path, palace, flower, suffix):
    scenes, path = [Image.open(palace), Image.open(flower)], tmp_path / f"clip.{suffix}"
    write_video(path, [Image.new("RGB", (9, 9)), *scenes, scenes[0]], 10)
    assert len(views_of(path).views()) == 2
    write_video(path, [scenes[0].rotate(angle) for angle in range(0, 360, 18)], 1)
    assert len(views_of(path).views()) == 8


@pytest.mark.parametrize("key_every", [12, 600])
@pytest.mark.parametrize("live", ["0", "1"], ids=["stated length", "no length"])
def test_the_end_of_a_long_recording_is_seen(tmp_path, palace, live, key_every):
    black, scene = Image.new("RGB", (9, 9)), Image.open(palace)
    write_video(path := tmp_path / "clip.mkv", [black] * 3 + [scene], 25, key_every, live=live)
    with av.open(str(path)) as video:
        assert (video.duration is None) == (live == "1")
    [picture] = views_of(path).views()
    assert difference(picture.resize((64, 48)), scene.resize((64, 48))) < 12


@pytest.mark.parametrize(
    ("tags", "position", "said"),
    [
        ({1: "S", 3: "E"}, (-33.85, 151.2), None),
        ({1: "s", 3: "West", 9: "A"}, (-33.85, -151.2), None),
        ({}, (None, None), "hemisphere"),
        ({1: "", 3: "E"}, (None, None), "hemisphere"),
        ({1: "S"}, (None, None), "hemisphere"),
        ({1: "S", 3: "E", 9: "V"}, (None, None), "void"),
    ],
)
def test_a_position_needs_its_hemispheres_and_a_fix(
    locator, tmp_path, palace, tags, position, said
):
    exif = Image.Exif()
    exif[0x8825] = {2: (33.0, 51.0, 0.0), 4: (151.0, 12.0, 0.0)} | tags
    Image.open(palace).save(tmp_path / "a.jpg", exif=exif)
    found = locator.predict(tmp_path / "a.jpg").metadata
    assert (found.lat, found.lon) == position and (said is None or said in found.remark)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "I;16", "F"])
def test_reducing_in_bands_gives_the_same_pixels(monkeypatch, palace, mode):
    image = Image.open(palace).convert("L" if mode == "I;16" else "RGB").convert(mode)
    whole = colour.reduced(image, 3)
    monkeypatch.setattr(colour, "_BAND_PIXELS", 20_000)
    assert whole.size == (214, 143) and colour.reduced(image, 3).tobytes() == whole.tobytes()


def test_a_photo_is_read_however_broken_its_exif(palace):
    exif = Image.Exif()
    exif[0x0112], exif[0x8825] = 1, {1: "N", 2: (40.0, 0.0, 0.0), 3: "E", 4: (116.0, 0.0, 0.0)}
    exif[0x8769] = {0x9003: "2020:01:02 03:04:05", 0x829A: 0.01}
    Image.open(palace).reduce(8).save(encoded := io.BytesIO(), "JPEG", exif=exif)
    start = encoded.getvalue().index(b"Exif") + 6
    for place, value in product(range(start, start + len(exif.tobytes()) - 6), (0, 1, 7, 13, 255)):
        data = bytearray(encoded.getvalue())
        data[place] = value
        with open_photo(InMemory("broken", bytes(data))) as opened:
            assert opened.metadata().lat != -40 and sorted(opened.frames(99)[0].size) == [
                54,
                80,
            ]


def test_a_video_whose_tags_are_not_utf8_is_read(tmp_path, palace):
    write_video(path := tmp_path / "clip.avi", [Image.open(palace)], 1)
    data = path.read_bytes()
    assert b"Lavf" in data
    path.write_bytes(data.replace(b"Lavf", "Café".encode("latin-1")))
    with open_photo(path) as opened:
        assert opened.metadata().lat is None
    assert len(views_of(path).views()) == 1


@pytest.mark.parametrize("holds_jpeg", [False, True])
def test_a_jpeg_xl_with_exif_is_upright_and_keeps_its_position(tmp_path, palace, holds_jpeg):
    exif = Image.Exif()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (40.0, 0.0, 0.0), 3: "E", 4: (116.0, 0.0, 0.0)}
    Image.open(palace).transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif)
    # Only a JPEG inside is turned by the tag; JPEG XL has an orientation of its own.
    stored = Image.open(tmp_path / "a.jpg" if holds_jpeg else palace)
    stored.save(path := tmp_path / "a.jxl", exif=exif.tobytes(), lossless_jpeg=holds_jpeg)
    with open_photo(path) as opened:
        assert opened.metadata().lat == 40
        [picture] = opened.frames(400)
    assert np.abs(np.asarray(picture, float) - np.asarray(Image.open(palace))).mean() < 10


@pytest.mark.parametrize("crop", ["0,0,50%,50%", "0, 0, 0.5, 0.5", "0,0,1500,2000"])
def test_a_crop_is_of_the_upright_full_size_picture(tmp_path, crop):
    stored, exif = Image.new("RGB", (4000, 3000), "blue"), Image.Exif()
    stored.paste("red", (0, 1500, 2000, 3000))  # The top left, once it is turned.
    exif[0x0112] = 6
    stored.save(tmp_path / "turned.jpg", exif=exif)
    [picture] = views_of(tmp_path / "turned.jpg", crop).views()
    assert min(picture.size) >= 336 and np.asarray(picture)[..., 0].mean() > 245


def test_a_senseless_crop_is_refused(palace):
    for text in ("10,10", "50%,0,20%,100%", "10,10,90%,90%", "0,0,100%,120%", "a,b,c,d"):
        with pytest.raises(UsageError):
            Crop.read(text)
    with pytest.raises(PhotoError, match="beyond"):
        views_of(palace, "0,0,900,400")


def test_borders_and_their_captions_go_and_a_plain_photo_stays(palace):
    photo = Image.open(palace).crop((0, 150, 640, 427))
    mounted = ImageOps.expand(photo, (30, 30, 30, 90), "black")
    ImageDraw.Draw(mounted).text((60, 340), "Greetings from Paris", "white", font_size=30)
    assert part(mounted, inside_borders(mounted)).size == pytest.approx(photo.size, abs=4)
    assert inside_borders(Image.open(palace)) == WHOLE_BOX


@pytest.mark.parametrize("suffix", ["jpg", "png", "jxl", "mp4"])
def test_one_opening_gives_each_size_as_its_own_would(tmp_path, palace, suffix):
    path = tmp_path / f"a.{suffix}"
    if suffix == "mp4":
        write_video(path, [Image.open(palace)], 1)
    else:
        Image.open(palace).save(path, lossless_jpeg=True)
    with open_photo(path) as opened:
        found = [opened.frames(side)[0].tobytes() for side in (50, 400, 100)]
    assert found == [shown(path, side).tobytes() for side in (50, 400, 100)]
