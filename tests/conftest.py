import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import geoclue
from geoclue.cli import console
from geoclue.cli.main import main
from geoclue.encoding.hub import prepare_client

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

os.environ["GEOCLUE_ENCODER"] = "siglip2"  # The default is slower, and has test_large.py.
prepare_client()  # Also for the libraries that tests call as a reference.
ROOT = Path(__file__).parents[1]
SAMPLES = Path(find_spec("sklearn").submodule_search_locations[0]) / "datasets" / "images"


@pytest.fixture(scope="session")
def compiled_models(tmp_path_factory):
    return tmp_path_factory.mktemp("compiled")


@pytest.fixture(autouse=True)
def home(tmp_path, compiled_models, monkeypatch):
    """Each test has its own home; only compiled models, which are slow to make, are shared."""
    folder = tmp_path / "home"
    (folder / "cache").mkdir(parents=True)
    (folder / "cache" / "compiled").symlink_to(compiled_models)
    monkeypatch.setenv("GEOCLUE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the labelled photos and guidebooks in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def palace():
    """The Summer Palace in Beijing."""
    return str(SAMPLES / "china.jpg")


@pytest.fixture(scope="session")
def flower():
    return str(SAMPLES / "flower.jpg")


@pytest.fixture(scope="session")
def locator():
    return geoclue.Locator(device="cpu")


@pytest.fixture(scope="session")
def atlas():
    return geoclue.load_atlas()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("needs chromium on the PATH, or named by CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a page with a map. No page may complain, or fetch from anywhere but its own address."""
    troubles, pages = [], []

    def run(address, width=1200, **settings):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}, **settings))
        own = (address, "blob:")
        page.on("request", lambda r: r.url.startswith(own) or troubles.append(r.url[:60]))
        page.on("pageerror", troubles.append)
        page.on("console", lambda said: "status of 400" in said.text or troubles.append(said.text))
        page.goto(address)
        page.wait_for_function("() => document.getElementById('map')?.leaflet ?? !window.L")
        return page

    yield run
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.close()
    assert not troubles


def point_of(page, lat, lon):
    """Where a spot is on the screen, on the copy of the world that is in view."""
    script = """([lat, lon]) => {
      const map = document.getElementById("map"), box = map.getBoundingClientRect();
      const turns = Math.round((map.leaflet.getCenter().lng - lon) / 360);
      const { x, y } = map.leaflet.latLngToContainerPoint([lat, lon + 360 * turns]);
      return [box.x + x, box.y + y];
    }"""
    return page.evaluate(script, [lat, lon])


def tagged(source, path, position=None, taken=None, camera=None, crop=None):
    """A JPEG of a photo, with these tags."""
    exif, picture = Image.Exif(), Image.open(source).convert("RGB")
    if position:
        lat, lon = ((abs(degrees), 0.0, 0.0) for degrees in position)
        exif[0x8825] = {1: "NS"[position[0] < 0], 2: lat, 3: "EW"[position[1] < 0], 4: lon}
    if taken:
        exif[0x8769] = {0x9003: taken[:19], **({0x9011: taken[19:]} if taken[19:] else {})}
    if camera:
        exif[0x0110] = camera
    path.parent.mkdir(parents=True, exist_ok=True)
    (picture.crop(crop) if crop else picture).save(path, "JPEG", exif=exif)
    return path


class Run:
    def __init__(self, code, out, err):
        self.code, self.out, self.err = code, out, err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """The output without its line breaks and padding."""
        return " ".join(self.out.split())


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["geoclue", *map(str, arguments)])
        monkeypatch.setattr(console.Console, "bars", None)
        with pytest.raises(SystemExit) as exit_:
            main()
        return Run(exit_.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def installed():
    """Runs the installed command in a process of its own."""

    def run(*arguments, **environment):
        command = [Path(sys.executable).with_name("geoclue"), *arguments]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", env=os.environ | environment
        )
        return Run(done.returncode, done.stdout, done.stderr)

    return run


def in_two_processes(*arguments):
    """Runs the command as torchrun does."""
    launch = "-m torch.distributed.run --standalone --nproc-per-node 2 --local-addr 127.0.0.1"
    command = [sys.executable, *launch.split(), "-m", "geoclue", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


COLOURS = {"Sweden": (40, 60, 220), "Kenya": (220, 60, 40), "Brazil": (40, 200, 60)}
GUIDE = """Swedish lakes are a deep blue colour.
Red soil lines the roads of Kenya.
Dense green forest covers much of Brazil.
Wooden houses in Sweden have white corners.
"""


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A data set in which each country has a colour, a guide, and a tiny random encoder."""
    import tiny_models

    folder, random = tmp_path_factory.mktemp("toy"), np.random.default_rng(0)
    for country, colour in COLOURS.items():
        (folder / "photos" / country).mkdir(parents=True)
        for number in range(60):
            pixels = np.clip(random.normal(colour, 50, (6, 6, 3)), 0, 255).astype(np.uint8)
            Image.fromarray(pixels).resize((64, 64)).save(
                folder / "photos" / country / f"{number}.png"
            )
    (folder / "guide.txt").write_text(GUIDE)
    (folder / "encoder").mkdir()
    tiny_models.save_streetclip(folder / "encoder")
    return folder
