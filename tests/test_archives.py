"""Files as archives hold them. Each test makes its own."""

import io
import json
import struct
import xml.etree.ElementTree as ElementTree
import zlib
from pathlib import Path

import av
import numpy as np
import pytest
from conftest import tagged
from PIL import Image

import geoclue
from geoclue.photos.opening import open_photo

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:e="http://ns.adobe.com/exif/1.0/" xmlns:t="http://ns.adobe.com/tiff/1.0/"
 e:GPSLatitude="33,51,36S" t:Orientation="6"><e:GPSLongitude>70,30.0W</e:GPSLongitude>
<e:DateTimeOriginal>2020-05-06T07:08:09-04:00</e:DateTimeOriginal>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
SAID = -33.86, -70.5, "2020-05-06T07:08:09-04:00"


def opened(path):
    with open_photo(path) as one:
        own = one.metadata()
        return one.frames(224)[0], (own.lat, own.lon, own.taken)


def exif_block():
    exif = Image.Exif()
    exif[0x0112], exif[0x8769] = 6, {0x9003: "2020:05:06 07:08:09", 0x9011: "-04:00"}
    exif[0x8825] = {1: "S", 2: (33.0, 51.0, 36.0), 3: "W", 4: (70.0, 30.0, 0.0)}
    return exif


@pytest.mark.parametrize("trailer", [b"", b"\0\0\1SEF\xff\xc4\xff\xd8" + bytes(range(256)) * 9])
def test_a_jpeg_needs_its_picture_but_no_end_marker(palace, tmp_path, trailer):
    whole = tagged(palace, tmp_path / "a.jpg").read_bytes()
    (path := tmp_path / "b.jpg").write_bytes(whole[:-2] + trailer)
    assert opened(path)[0].tobytes() == opened(tmp_path / "a.jpg")[0].tobytes()
    path.write_bytes(whole[: len(whole) // 2] + trailer)
    with pytest.raises(geoclue.PhotoError, match="truncated"):
        opened(path)


@pytest.mark.parametrize("where", ["a.jpg", "a.webp", "a.jpg.xmp", "a.XMP", "iTXt", "zTXt", "eXIf"])
def test_orientation_position_and_time_are_read_wherever_they_are(palace, tmp_path, where):
    picture, path = Image.open(palace), tmp_path / "a.jpg"
    if where.lower().endswith("xmp"):
        picture.save(path)
        (tmp_path / where).write_text(XMP, "utf-16" if where == "a.XMP" else "utf-8-sig")
    elif "." in where:
        picture.save(path := tmp_path / where, xmp=XMP.encode())
    else:
        block = exif_block().tobytes()
        as_hex = f"\nexif\n{len(block)}\n{block.hex()}\n".encode()
        content = (
            where.encode()
            + {
                "iTXt": b"XML:com.adobe.xmp\0\0\0\0\0" + XMP.encode(),
                "zTXt": b"Raw profile type exif\0\0" + zlib.compress(as_hex),
                "eXIf": block[6:],
            }[where]
        )
        picture.save(saved := io.BytesIO(), "PNG")
        chunk = (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )
        (path := tmp_path / "a.png").write_bytes(
            saved.getvalue()[:-12] + chunk + saved.getvalue()[-12:]
        )
    shown, said = opened(path)
    assert said == SAID and shown.height > shown.width


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.supplemental-metadata.json"),
        (
            "PXL_20200506_070809123.PORTRAIT.jpg",
            "PXL_20200506_070809123.PORTRAIT.jpg.supplement.json",
        ),
    ],
)
def test_google_takeout_gives_a_position(palace, tmp_path, photo, sidecar):
    said = {"photoTakenTime": {"timestamp": "86400"}, "geoData": {"latitude": -1.5, "longitude": 2}}
    (tmp_path / sidecar).write_text(json.dumps(said))
    assert opened(tagged(palace, tmp_path / photo))[1] == (-1.5, 2, "1970-01-02T00:00:00+00:00")


def test_turning_a_photo_by_its_sidecar_is_not_hidden_by_the_cache(palace, tmp_path):
    locator, path = geoclue.Locator(), tagged(palace, tmp_path / "a.jpg")
    before = locator.predict(path)
    (tmp_path / "a.xmp").write_text(XMP)
    assert locator.predict(path).places != before.places


@pytest.mark.parametrize("name", ["a.nef", "a.orf", "a.cr3", "a.raf"])
def test_a_raw_file_is_read_through_its_largest_preview(palace, flower, tmp_path, name):
    def jpeg(source, size, **more):
        Image.open(source).resize(size).save(saved := io.BytesIO(), "JPEG", **more)
        return saved.getvalue()

    def table(tags):
        (exif := Image.Exif()).update(tags)
        return exif.tobytes()[6:]

    whole, tags = exif_block().tobytes()[6:], exif_block()
    boxes = (
        b"CMT1" + table({0x0112: 6}) + b"CMT2" + table(tags[0x8769]) + b"CMT4" + table(tags[0x8825])
    )
    start = {
        "nef": whole,
        "orf": whole[:2] + b"OR" + whole[4:],
        "cr3": b"\0\0\0\x18ftypcrx " + boxes,
        "raf": b"FUJIFILM",
    }
    preview = jpeg(palace, (640, 427), **({"exif": tags} if name == "a.raf" else {}))
    noise = np.random.default_rng(0).bytes(50_000)
    (path := tmp_path / name).write_bytes(
        start[name[2:]] + jpeg(flower, (320, 240)) + preview + noise
    )
    shown, said = opened(path)
    assert shown.size == (427, 640) and said == SAID


@pytest.mark.parametrize(("name", "form", "codec"), [
    ("a.MTS", "mpegts", "h264"), ("a.ts", "mpegts", "mpeg2video"), ("a.mod", "mpeg", "mpeg2video"),
    ("a.flv", "flv", "flv"), ("a.wmv", "asf", "wmv2"),
])  # fmt: skip
def test_camcorder_video(locator, palace, tmp_path, name, form, codec):
    options = {"mpegts_m2ts_mode": "1"} if name == "a.MTS" else {}
    with av.open(tmp_path / name, "w", form, options=options) as video:
        stream = video.add_stream(codec, 25, width=640, height=416, bit_rate=4_000_000)
        for frame in [av.VideoFrame.from_image(Image.open(palace)) for _ in range(10)] + [None]:
            video.mux(stream.encode(frame))
    assert locator.predict(tmp_path / name).countries[0].code == "CN"


def test_a_folder_run_ends_by_counting_what_it_passed_over(cli, palace, tmp_path):
    for name in ("a.jpg", "a.NEF", "@eaDir/a.jpg/THUMB.jpg", "#recycle/old.jpg"):
        tagged(palace, tmp_path / "all" / name)
    Image.open(palace).save(tmp_path / "all" / "scan.pdf")
    (tmp_path / "all" / "notes.txt").write_text("Good days")
    run = cli("predict", tmp_path / "all", "--format", "json")
    assert [Path(one["file"]).name for one in run.json] == ["a.jpg"] and run.code == 0
    for kind in ("2 folders of thumbnails", "1 RAW file beside", "1 PDF", "1 other file"):
        assert kind in run.err.splitlines()[-1]
    assert "export the page" in cli("predict", tmp_path / "all" / "scan.pdf").err


@pytest.mark.parametrize("form", ["kml", "gpx"])
def test_kml_and_gpx_hold_the_pin_and_keep_names_as_text(cli, locator, palace, tmp_path, form):
    photo = tagged(palace, tmp_path / "<b>&\x1b.jpg")
    out = tmp_path / f"a.{form}"
    assert cli("predict", photo, "gone.jpg", "--output", out).code == 1
    root, pin = ElementTree.parse(out), locator.predict(photo).pin
    [point] = root.findall(".//{*}Placemark") + root.findall("{*}wpt")
    where = point.findtext(".//{*}coordinates") or f"{point.get('lon')},{point.get('lat')}"
    assert where == f"{pin.lon:.4f},{pin.lat:.4f}"
    assert point.findtext("{*}name").startswith("<b>&" if form == "gpx" else "&lt;b&gt;&amp;")
