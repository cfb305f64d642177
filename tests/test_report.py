"""The pages, as headless Chromium draws them."""

import base64
import hashlib
import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

HOSTILE = "<img src=x onerror=document.title='owned'>\"'&.jpg"
# Where the pin is drawn, by the transform of the map under it and not by the code that placed it.
UNDER_PIN = """() => {
  const box = document.getElementById("pin").getBoundingClientRect();
  const screen = new DOMPoint(box.x + box.width / 2, box.y + box.height / 2);
  const at = screen.matrixTransform(document.getElementById("world").getScreenCTM().inverse());
  at.x -= 36000 * Math.round(at.x / 36000);
  const map = document.getElementById("map").getBoundingClientRect();
  return {
    lon: at.x / 100, lat: Math.atan(Math.sinh(-at.y / 100 * Math.PI / 180)) * 180 / Math.PI,
    land: document.getElementById("land").isPointInFill(at),
    prior: document.getElementById("prior")?.isPointInFill(at),
    shown: screen.x > map.left && screen.x < map.right
      && screen.y > map.top && screen.y < map.bottom,
  };
}"""


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("needs chromium on the PATH, or named by CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def show(cli, browser, tmp_path):
    """Runs a command with --report, and gives its run and page. No page may fetch or complain."""
    troubles = []

    def run(*arguments, width=1200):
        done = cli(*arguments, "--report", path := tmp_path / "report.html")
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.on("request", lambda r: r.url == path.as_uri() or troubles.append(r.url[:60]))
        page.on("pageerror", troubles.append)
        page.on("console", lambda message: troubles.append(message.text))
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return done, page

    yield run
    assert not troubles


@pytest.mark.parametrize("width", [1200, 360])
def test_the_pin_is_where_the_answer_says_and_stays_there(show, palace, width):
    run, page = show("predict", palace, "--format", "json", "--prior", "China", width=width)
    pin = run.json[0]["pin"]
    for button in ("#zoom-in", "#zoom-out", "#zoom-out"):
        under = page.evaluate(UNDER_PIN)
        assert (under["lat"], under["lon"]) == pytest.approx((pin["lat"], pin["lon"]), abs=0.03)
        assert under["land"] and under["prior"] and under["shown"]
        before = page.inner_text("#scale")
        page.click(button)
        page.wait_for_function(f"() => document.getElementById('scale').textContent != {before!r}")
    text = page.inner_text("main")
    assert hashlib.sha256(Path(palace).read_bytes()).hexdigest() in text
    assert run.json[0]["made_with"]["revision"] in text and "model-written" in text
    assert f"mlat={pin['lat']:.3f}" in page.get_attribute("text=OpenStreetMap", "href")


def test_the_180th_meridian_is_no_edge(show, flower):
    priors = ["--prior", "Fiji", "--prior", "Samoa", "--prior", "Tonga"]
    run, page = show("predict", flower, "--format", "json", *priors)
    for _ in range(2):  # The first view holds the radius, which leaves out the farthest dots.
        page.click("#zoom-out")
    dots = page.eval_on_selector_all("#marks .dot", "all => all.map(one => one.cx.baseVal.value)")
    drawn = json.loads(page.get_attribute("#map", "data-drawn"))["dots"]
    pin, under = run.json[0]["pin"], page.evaluate(UNDER_PIN)
    assert (under["lat"], under["lon"]) == pytest.approx((pin["lat"], pin["lon"]), abs=0.1)
    assert under["shown"] and min(d[1] for d in drawn) < -170 and max(d[1] for d in drawn) > 175
    # Every dot is on the screen, and those east of the meridian stand to the right of the others.
    eastwards = [lon % 360 for _, lon, _ in drawn]
    assert np.corrcoef(eastwards, dots)[0, 1] > 0.9999


def test_hostile_text_stays_text_and_the_photo_carries_nothing(show, palace, tmp_path):
    exif = Image.Exif()
    exif[0x013B], exif[0x8825] = (
        "Secret Source",
        {1: "N", 2: (40.123456, 0.0, 0.0), 3: "E", 4: (116.0, 0.0, 0.0)},
    )
    Image.open(palace).save(photo := tmp_path / HOSTILE, exif=exif, comment="Secret")
    guide = tmp_path / "guide.csv"
    guide.write_text(
        "text,country,source\nTall pagodas with <b onclick=x>tiered</b> roofs stand on wooded "
        "hills above lakes,China,javascript:alert(1)\n"
    )
    _, page = show("verify", photo, "--claim", "China", "--clues", guide)
    assert HOSTILE in page.inner_text("main") and page.title().startswith(HOSTILE)
    _, page = show("predict", photo, "--clues", guide, "--highlight")
    assert "tiered" in page.inner_text(".clue") and page.locator(".box").count() == 1
    assert page.locator("[onclick], [onerror], [href^=javascript]").count() == 0
    embedded = base64.b64decode(page.get_attribute(".frame img", "src").partition(",")[2])
    assert b"Secret" not in embedded and not Image.open(io.BytesIO(embedded)).getexif()
    assert "40.1234" not in page.content() and str(tmp_path) not in page.content()


def test_a_folder_is_one_map_with_a_gallery_that_sorts(show, palace, flower, tmp_path):
    run, page = show("predict", flower, palace, tmp_path / "gone.jpg", "--format", "json")
    assert run.code == 1 and "gone.jpg: no such file" in page.inner_text("main")
    assert page.locator("#map").count() == 1 and page.locator(".other").count() == 2
    page.select_option("#sort", "-probability")
    page.click("#gallery li:first-child button")
    assert "China" in page.inner_text("#chosen h1")
    assert page.evaluate("document.querySelector('#chosen img').naturalWidth") == 640
    assert page.evaluate(UNDER_PIN)["lat"] == pytest.approx(run.json[1]["pin"]["lat"], abs=0.03)


def test_an_evaluation_is_drawn(show, data):
    _, page = show("eval", data / "panoramas", width=360)
    assert page.locator(".chart .line").count() == 2 and "Europe" in page.inner_text("main")


def test_a_report_replaces_nothing_else(cli, palace, tmp_path):
    (page := tmp_path / "old.html").write_text("earlier")
    assert cli("predict", "gone.jpg", "--report", page).code == 1 and page.read_text() == "earlier"
    assert cli("predict", palace, "--report", tmp_path / "labels.csv").code == 2
    assert cli("predict", palace, "--report", page, "--output", page).code == 2
