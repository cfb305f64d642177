"""Albums as evidence, and the sidecars that geotag writes with them."""

import json
import shutil
import subprocess

import pytest
from conftest import in_two_processes, tagged

import geoclue
from geoclue.encoding.cpu import CpuRunner
from geoclue.photos.opening import open_photo
from geoclue_album import index

ALEXANDRIA, LIMA, MORNING = (31.2, 29.92), (-12.05, -77.04), "2019:04:05 10:15:"
OTHERS = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><!-- kept -->
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"
 xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag><rdf:li>Grandmère</rdf:li>
</rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""


def placed(album, photo, claim=None):
    locator = geoclue.Locator(sources=[f"album:{album}"])
    return locator.verify(photo, claim) if claim else locator.predict(photo)


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("needs exiftool")
    return subprocess.run(["exiftool", *arguments], capture_output=True, check=True).stdout


def tags_in(path):
    return json.loads(exiftool("-json", "-n", "-validate", "-warning", "-xmp:all", path))[0]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def archive(palace, flower, tmp_path):
    """A tagged photo, a reframed copy of it, and the palace."""
    tagged(flower, tmp_path / "all" / "known.jpg", LIMA)
    tagged(flower, tmp_path / "all" / "copy.jpg", crop=(30, 20, 610, 410))
    tagged(palace, tmp_path / "all" / "palace.jpg")
    return tmp_path / "all"


def test_a_copy_is_placed_and_the_answer_names_what_it_leaned_on(archive, locator):
    answer = placed(archive, archive / "copy.jpg")
    assert answer.pin.name == "Lima" and answer.calibrated
    assert "known.jpg" in next(one.note for one in answer.evidence if one.source == "album")
    assert placed(archive, archive / "palace.jpg").countries[0].code == "CN"
    again = shutil.copy(archive / "known.jpg", archive.parent / "renamed.jpg")
    assert placed(archive, again).countries == locator.predict(again).countries


@pytest.mark.parametrize(
    ("taken", "camera", "counts"),
    [
        (f"{MORNING}40+02:00", "A", True),
        ("2019:04:05 08:15:40+00:00", None, True),
        (f"{MORNING}40+02:00", "B", False),
        ("2019:05:05 10:15:40", "A", False),
    ],
)
def test_a_photo_taken_just_after_a_tagged_one_is_placed_there(
    palace, flower, tmp_path, taken, camera, counts
):
    tagged(palace, tmp_path / "album" / "a.jpg", ALEXANDRIA, f"{MORNING}20+02:00", "A")
    photo = tagged(flower, tmp_path / "b.jpg", None, taken, camera)
    answer = placed(tmp_path / "album", photo)
    assert ("Alexandri" in answer.pin.name and answer.countries[0].probability > 0.9) == counts
    assert not counts or "a.jpg was taken 20 seconds earlier" in answer.evidence[-1].note
    assert placed(tmp_path / "album", photo, "Egypt").levels["country"].probability < 0.2


def test_indexing_survives_a_stop_and_follows_changes(palace, flower, tmp_path, monkeypatch):
    for number in range(3):
        tagged(palace, tmp_path / "album" / f"{number}.jpg", ALEXANDRIA, crop=(number, 0, 600, 400))
    (tmp_path / "album" / "labels.csv").write_text("image,lat,lon\nf.jpg,-12.05,-77.04\n")
    tagged(flower, tmp_path / "album" / "f.jpg", crop=(30, 20, 610, 410))
    entries, entry_of = [], index.entry_of

    def counted(photo, position):
        entries.append(photo.name)
        if len(entries) == 3:
            raise KeyboardInterrupt
        return entry_of(photo, position)

    monkeypatch.setattr(index, "entry_of", counted)
    with pytest.raises(KeyboardInterrupt):
        placed(tmp_path / "album", flower)
    assert placed(tmp_path / "album", flower).countries[0].code == "PE" and len(entries) == 5
    (tmp_path / "album" / "labels.csv").write_text("image,lat,lon\nf.jpg,59.33,18.07\n")
    assert placed(tmp_path / "album", flower).countries[0].code == "SE" and len(entries) == 6
    (tmp_path / "album" / "f.jpg").unlink()
    monkeypatch.setattr(CpuRunner, "embed", None)
    assert placed(tmp_path / "album", flower).countries[0].code != "SE"


def test_a_missing_album_is_named(cli, palace):
    assert "no album gone" in cli("predict", palace, "--with", "album:gone").err


def test_geotag_writes_what_is_sure_and_exiftool_reads_it(cli, archive):
    before = contents(archive)
    plan = cli("geotag", archive, "--dry-run")
    assert contents(archive) == before and "Would place 2 of 3" in plan.out
    assert cli("geotag", archive).out == plan.out.replace("Would place", "Placed")
    assert "1 not, because it has a position already" in plan.words
    copy, palace = (tags_in(archive / f"{name}.jpg.xmp") for name in ("copy", "palace"))
    assert (copy["City"], copy["CountryCode"], copy["GPSHPositioningError"]) == (
        "Lima",
        "PE",
        25_000,
    )
    assert (copy["GPSLatitude"], copy["GPSLongitude"]) == pytest.approx(LIMA, abs=0.1)
    assert copy["Validate"] == "0 0 0" and "geoclue" in copy["GPSProcessingMethod"]
    assert palace["Country"] == "China" and "GPSLatitude" not in palace
    after = contents(archive)
    assert before.items() < after.items() and list(geoclue.known_positions(archive)) == [
        str(archive / "known.jpg")
    ]
    assert cli("geotag", archive).code == 0 and contents(archive) == after
    assert "2 sidecars" in cli("geotag", archive, "--undo").out and contents(archive) == before


def test_a_sidecar_keeps_all_that_it_holds_and_all_that_is_changed_later(cli, archive):
    (sidecar := archive / "copy.xmp").write_text(OTHERS)
    (archive / "palace.jpg.xmp").write_text("<broken")
    before, run = tags_in(sidecar), cli("geotag", archive)
    assert run.code == 1 and "not valid XMP" in run.err and len(contents(archive)) == 5
    assert before.items() < tags_in(sidecar).items() and "<!-- kept -->" in sidecar.read_text()
    cli("geotag", archive, "--undo")
    assert tags_in(sidecar) == before and (archive / "palace.jpg.xmp").read_text() == "<broken"
    cli("geotag", archive)
    exiftool("-overwrite_original", "-City=Callao", "-GPSLatitude=12.06 S", sidecar)
    with open_photo(archive / "copy.jpg") as opened:
        assert opened.metadata().lat == -12.06  # A person has moved it, so it is real.
    cli("geotag", archive, "--undo")
    left = tags_in(sidecar)
    assert (left["City"], left["GPSLatitude"], left["Rating"]) == ("Callao", -12.06, 4)
    assert "GPSLongitude" in left and not {"Country", "Written", "GPSProcessingMethod"} & set(left)


def test_an_estimate_that_a_program_copies_into_the_photo_is_still_no_tag(cli, archive):
    cli("geotag", archive, "--naming", "lightroom")
    said = tags_in(archive / "copy.xmp")
    gps = [
        f"-gps:{name}{end}={said[name]}"
        for name in ("GPSLatitude", "GPSLongitude")
        for end in ("", "Ref")
    ]
    copied = "-tagsfromfile", archive / "copy.xmp", "-xmp"
    exiftool("-overwrite_original", *gps, *copied, archive / "copy.jpg")
    (archive / "copy.xmp").unlink()
    assert b"12 deg" in exiftool("-a", "-gps:all", archive / "copy.jpg")
    assert len(geoclue.known_positions(archive)) == 1


def test_two_photos_with_one_stem_never_share_a_sidecar(cli, archive):
    (archive / "palace.jpg").rename(archive / "copy.jpeg")
    cli("geotag", archive, "--naming", "lightroom")
    assert {path.name for path in archive.glob("*.xmp")} == {"copy.jpg.xmp", "copy.jpeg.xmp"}


def test_two_processes_give_what_one_gives(cli, archive):
    (archive / "empty.jpg").touch()
    for command in (["predict", archive, "--format", "jsonl"], ["geotag", archive]):
        command = [*map(str, command), "--no-cache"]
        two = in_two_processes(*command)
        written = contents(archive)
        assert two.stdout == cli(*command).out != "", two.stderr
        assert contents(archive) == written and two.stderr.count("the file is empty") == 1


@pytest.mark.parametrize("tag", ["-iptc:City=Oslo", "-xmp:Country=Norway"])
def test_a_place_that_an_archivist_has_named_is_left_alone(cli, archive, tag):
    exiftool("-overwrite_original", tag, archive / "palace.jpg")
    assert "names a place already" in cli("geotag", archive).out
    assert not (archive / "palace.jpg.xmp").exists()
