"""The reports, as headless Chromium draws them."""

import base64
import hashlib
import io
from pathlib import Path

import pytest
from conftest import point_of, tagged
from PIL import Image
from playwright.sync_api import expect

import geoclue

HOSTILE = "<img src=x onerror=document.title='owned'>\"'&.jpg"


@pytest.fixture
def show(cli, visit, tmp_path):
    """Runs a command with --report, and gives its run and page."""

    def run(*arguments, **settings):
        done = cli(*arguments, "--report", path := tmp_path / "report.html")
        return done, visit(path.as_uri(), **settings)

    return run


def middle_of(page, selector):
    box = page.locator(selector).bounding_box()
    return [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]


def is_inside(page, selector, around="#map"):
    (x, y), box = middle_of(page, selector), page.locator(around).bounding_box()
    return 0 < x - box["x"] < box["width"] and 0 < y - box["y"] < box["height"]


@pytest.mark.parametrize("width", [1200, 360])
def test_the_pin_is_where_the_answer_says_and_the_map_names_it(show, palace, tmp_path, width):
    run, page = show("predict", palace, "--format", "json", "--prior", "China", width=width)
    pin = run.json[0]["pin"]
    page.locator("#map").scroll_into_view_if_needed()
    at = point_of(page, pin["lat"], pin["lon"])
    assert middle_of(page, ".mark.pin") == pytest.approx(at, abs=2) and is_inside(page, ".mark.pin")
    page.mouse.move(*at)
    expect(page.locator("#pointed")).to_contain_text("China: >99%")
    expect(page.locator("[data-mark='country:CN']")).to_have_class("lit")
    page.click("[data-mark='place:1'] button")
    second = run.json[0]["places"][1]
    assert point_of(page, second["lat"], second["lon"]) == pytest.approx(
        middle_of(page, "#map"), abs=2
    )
    assert second["name"] in page.inner_text("#map") and page.locator(".label.town").count()
    text = page.inner_text("main")
    assert hashlib.sha256(Path(palace).read_bytes()).hexdigest() in text
    assert run.json[0]["made_with"]["revision"] in text and "model-written" in text
    assert f"mlat={pin['lat']:.3f}" in page.get_attribute("text=OpenStreetMap", "href")
    assert (tmp_path / "report.html").stat().st_size < 1_500_000


def test_the_wheel_scrolls_the_page_unless_control_is_held(show, palace):
    _, page = show("predict", palace, color_scheme="dark")
    zoom = "document.getElementById('map').leaflet.getZoom()"
    before = page.evaluate(zoom)
    page.mouse.move(*middle_of(page, "#map"))
    page.mouse.wheel(0, 60)
    page.wait_for_function("() => scrollY > 0")
    assert page.evaluate(zoom) == before
    page.keyboard.down("Control")
    page.mouse.wheel(0, -200)
    page.wait_for_function(f"() => {zoom} > {before}")


def test_the_180th_meridian_is_no_edge(show, flower):
    _, page = show("predict", flower, "--prior", "Fiji", "--prior", "Samoa", "--prior", "Tonga")
    page.evaluate("document.getElementById('map').leaflet.setView([-17, 184], 4, {animate: false})")
    fiji, samoa = (middle_of(page, f".label.country:has-text('{n}')") for n in ("Fiji", "Samoa"))
    assert is_inside(page, ".mark.pin") and 0 < samoa[0] - fiji[0] < 250


@pytest.mark.parametrize(("claim", "verdict"), [("China", "supported"), ("Lisbon", "unlikely")])
def test_a_claim_is_on_the_map_and_its_verdict_on_the_first_screen(show, palace, claim, verdict):
    run, page = show("verify", palace, "--claim", claim, "--format", "json")
    spot, head = run.json[0]["spot"], page.inner_text("header")
    assert f"is {verdict}" in page.inner_text("h1") and f"{verdict.capitalize()} means" in head
    assert "such verdicts were wrong" in head and middle_of(page, ".meaning")[1] < 500
    assert is_inside(page, ".mark.claim") and is_inside(page, ".mark.pin")
    assert spot["holds_pin"] or f"{spot['km_from_pin']:,} km from Lisbon" in head
    assert page.locator(f"a[href*='viewpoint={spot['lat']:.3f}']").count()


def test_a_supported_country_does_not_outshine_the_verdict_on_a_town(show, palace):
    run, page = show("verify", palace, "--claim", "Urumqi", "--format", "json")
    assert run.json[0]["levels"]["country"]["verdict"] == "supported" != run.json[0]["verdict"]
    assert page.locator(".supported").count() == 0


def test_hostile_text_stays_text_and_the_photo_carries_nothing(show, palace, tmp_path):
    exif = Image.Exif()
    exif[0x013B] = "Secret Source"
    exif[0x8825] = {1: "N", 2: (40.123456, 0.0, 0.0), 3: "E", 4: (116.0, 0.0, 0.0)}
    Image.open(palace).save(photo := tmp_path / HOSTILE, exif=exif, comment="Secret")
    guide = tmp_path / "guide.csv"
    guide.write_text(
        "text,country,source\nPagodas <b onclick=x>here</b>,China,javascript:alert(1)\n"
    )
    _, page = show("predict", photo, "--clues", guide)
    assert HOSTILE in page.inner_text("main") and page.title().startswith(HOSTILE)
    assert "Pagodas" in page.inner_text(".clue") and page.locator(".box").count() == 1
    assert page.locator("[onclick], [onerror], [href^=javascript]").count() == 0
    assert page.locator(".mark.own").count() == 1
    embedded = base64.b64decode(page.get_attribute(".frame img", "src").partition(",")[2])
    assert b"Secret" not in embedded and not Image.open(io.BytesIO(embedded)).getexif()
    assert "40.1234" not in page.content() and str(tmp_path) not in page.content()


@pytest.fixture
def gallery(show, palace, flower, tmp_path):
    twins = [tagged(palace, tmp_path / f"twin{n}.jpg") for n in range(3)]
    run, page = show("predict", flower, *twins, tmp_path / "gone.jpg", width=360)
    assert run.code == 1 and "gone.jpg: no such file" in page.inner_text("main")
    return page


def test_a_gallery_keeps_its_order_filter_and_place(gallery):
    def names():
        return gallery.locator("#gallery li:visible .small").all_inner_texts()

    gallery.select_option("#sort", "probability")
    assert names()[0] == "flower.jpg"
    gallery.select_option("#sort", "-name")
    gallery.fill("#filter", "twin")
    assert names() == ["twin2.jpg", "twin1.jpg", "twin0.jpg"]
    gallery.locator("#gallery li:visible button").last.focus()
    scrolled = gallery.evaluate("scrollY")
    gallery.keyboard.press("Enter")
    expect(gallery.locator("#chosen h1")).to_be_in_viewport()
    assert gallery.evaluate("document.querySelector('#chosen img').naturalWidth") == 640
    gallery.keyboard.press("ArrowLeft")
    assert gallery.inner_text("#position") == "2 of 3" and is_inside(gallery, ".mark.pin")
    gallery.click("#next")
    for leave in (lambda: gallery.keyboard.press("Escape"), gallery.go_back):
        leave()
        expect(gallery.locator("#gallery .chosen")).to_be_focused()
        assert names() == ["twin2.jpg", "twin1.jpg", "twin0.jpg"]
        assert gallery.evaluate("scrollY") == pytest.approx(scrolled, abs=2) and scrolled > 0
        gallery.keyboard.press("Enter")


def test_markers_that_coincide_show_a_count_and_open_a_list(gallery):
    gallery.fill("#filter", "twin")
    gallery.click(".mark.photos:has-text('3')")
    gallery.click(".pick >> text=twin1.jpg")
    assert "twin1.jpg" in gallery.inner_text("#chosen figcaption")


def test_several_views_and_notes_are_shown_and_print(visit, locator, palace, flower, tmp_path):
    locator.predict([palace, flower], report=(report := geoclue.Report("Sent <i>by</i> a reader")))
    report.save(tmp_path / "a.html")
    page = visit((tmp_path / "a.html").as_uri())
    assert page.locator(".more img").count() == 1 and "<i>by</i>" in page.inner_text(".notes")
    page.emulate_media(media="print")
    expect(page.locator(".leaflet-control-zoom")).to_be_hidden()
    expect(page.locator(".mark.pin")).to_be_visible()


def test_an_evaluation_opens_with_its_conclusion(show, data):
    _, page = show("eval", data / "panoramas", width=360)
    assert "right country for" in page.inner_text("h1") and "Europe" in page.inner_text("main")
    assert page.locator(".chart .line").count() == 2 and page.locator(".whisker").count()


def test_a_data_set_names_the_countries_that_it_lacks(show, toy):
    _, page = show("data", "stats", toy / "photos")
    lacking = page.inner_text("section:has-text('no photos')")
    assert "Norway" in lacking and "Sweden" not in lacking and page.locator("path.dot").count() == 3


def test_a_report_replaces_nothing_else(cli, palace, tmp_path):
    (page := tmp_path / "old.html").write_text("earlier")
    assert cli("predict", "gone.jpg", "--report", page).code == 1 and page.read_text() == "earlier"
    assert cli("predict", palace, "--report", tmp_path / "labels.csv").code == 2
    assert cli("predict", palace, "--report", page, "--output", page).code == 2
