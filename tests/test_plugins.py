import ast
import subprocess
import sys
from importlib.metadata import EntryPoint
from shutil import copytree

import pytest
from conftest import ROOT
from PIL import Image

import geoclue
from geoclue import registry

HEAD = "import numpy as np\nfrom geoclue import *\nGEOCLUE_CONTRACT = 1\n"
NORTH = """
@hookimpl
def register_priors():
    read = lambda value, context: Prior.area(context.atlas.lat > float(value), "far north")
    return [PriorSpec(NAME, "North of a latitude", "MIT", read)]
"""


@pytest.fixture
def add_plugin(tmp_path, monkeypatch):
    def add(source):
        name = f"plugin_{tmp_path.name}"
        (tmp_path / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        points = [*registry.entry_points(group="geoclue"), EntryPoint(name, name, "geoclue")]
        monkeypatch.setattr(registry, "entry_points", lambda group: points)
        registry.installed.cache_clear()
        return name

    yield add
    registry.installed.cache_clear()


def test_a_third_party_prior_needs_no_change_to_the_command(add_plugin, cli, palace):
    add_plugin(f"{HEAD}NAME = 'north'{NORTH}")
    [record] = cli("predict", palace, "--prior", "north:66", "--format", "json").json
    assert record["pin"]["lat"] > 66 and record["priors"][0]["understood"] == "far north"


def test_two_plugins_with_one_name_are_an_error(add_plugin, cli):
    name = add_plugin(f"{HEAD}NAME = 'place'{NORTH}")
    run = cli("plugins")
    assert run.code == 1 and name in run.err and "geoclue_priors" in run.err


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import a_missing_library", "a_missing_library"),
        ("GEOCLUE_CONTRACT = 2", "GEOCLUE_CONTRACT is 2"),
        (f"{HEAD}@hookimpl\ndef register_prior(): ...", "register_prior"),
        (f"{HEAD}@hookimpl\ndef register_priors(): return ['north']", "PriorSpec"),
    ],
)
def test_a_broken_plugin_is_named_and_skipped(add_plugin, cli, source, said):
    name = add_plugin(source)
    run = cli("plugins")
    assert run.code == 0 and name in run.err and said in run.err and "siglip2" in run.out


def test_models_states_licence_size_and_kind_of_figure(cli):
    words = cli("models").words
    assert "Apache-2.0; 1,505 MB" in words and "non-commercial" in words
    assert "accuracy, measured" in words and "accuracy, published" in words


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    source, site = copytree(ROOT / "plugins" / "example", folder / "source"), folder / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", site, source], check=True
    )
    return str(site)


def test_the_examples_clues_explain_a_prediction(installed, example, palace):
    run = installed(
        "predict", palace, "--clues", "postcards", "--format", "json", PYTHONPATH=example
    )
    [clue] = run.json[0]["clues"]
    assert clue["source"] == "postcards (model-written)" and "Temple towers" in clue["text"]
    assert clue["favours"] == "CN" and not clue["moved_answer"]


def test_the_examples_source_reads_pixels(installed, example, tmp_path, palace):
    snowy = Image.open(palace)
    ground = snowy.crop((0, 280, 640, 427)).convert("L").point(lambda level: 205 + level // 6)
    snowy.paste(ground, (0, 280))
    snowy.save(tmp_path / "snowy.png")
    ask = ["predict", palace, tmp_path / "snowy.png", "--format", "json", "--with", "snow"]
    plain, white = installed(*ask, PYTHONPATH=example).json
    assert plain["calibrated"] and "snow" not in [one["source"] for one in plain["evidence"]]
    [note] = [one["note"] for one in white["evidence"] if one["source"] == "snow"]
    assert "looks like snow" in note and not white["calibrated"]
    assert "add --with snow" in installed("plugins", PYTHONPATH=example).words


HUNCH = """
class Hunch(Source):
    def __init__(self, code, context):
        if code not in context.atlas.country_number:
            raise UsageError(f"{code} is no country's code.")
        self.values = 30.0 * context.atlas.in_countries([code])

    def read(self, photo):
        assert photo.embeddings.shape == (1, 768) and min(photo.pictures(200)[0].size) >= 200
        return Evidence(self.values, note="a <b>hunch</b>\\x1b[2J")

@hookimpl
def register_evidence():
    return [EvidenceSpec("hunch", "A guess", "MIT", Hunch, "CODE", picture_side=200)]
"""


def test_a_third_party_source_moves_answers_and_verdicts(add_plugin, cli, palace, tmp_path):
    add_plugin(HEAD + HUNCH)
    ask = ["verify", palace, "--claim", "Peru"]
    assert cli(*ask, "--format", "json").json[0]["verdict"] == "unlikely"
    [record] = cli(*ask, "--format", "json", "--with", "hunch:PE").json
    assert record["verdict"] == "supported" and record["countries"][0]["code"] == "PE"
    [own] = [one for one in record["evidence"] if one["source"] == "hunch"]
    assert (own["favours"], own["against"], own["shift"]) == (
        "PE",
        "CN",
        pytest.approx(30, rel=0.1),
    )
    run = cli(*ask, "--with", "hunch:PE", "--report", page := tmp_path / "page.html")
    assert "over 1,000 to 1 for PE" in run.out and "\x1b" not in run.out
    assert "a &lt;b&gt;hunch" in page.read_text("utf-8")
    for wrong, said in (
        ("hunch", "hunch:CODE"),
        ("hunch:Peru", "no country"),
        ("hnuch:PE", "hunch?"),
    ):
        run = cli(*ask, "--with", wrong)
        assert run.code == 2 and said in run.err


def test_a_source_that_cannot_start_costs_only_its_own_evidence(add_plugin, cli, locator, palace):
    expected = locator.predict(palace).to_record()
    spec = 'EvidenceSpec("broken", "", "MIT", lambda *_: 1 / 0, is_default=True)'
    add_plugin(f"{HEAD}@hookimpl\ndef register_evidence(): return [{spec}]")
    [record] = cli("predict", palace, "--format", "json").json
    assert record == expected | {
        "warnings": ["The source broken failed, and was left out: division by zero"]
    }
    assert cli("predict", palace, "--format", "json", "--without", "broken").json == [expected]


def test_a_third_party_format_is_chosen_by_name_or_ending(add_plugin, cli, palace, tmp_path):
    write = 'lambda results: (f"* {one.countries[0].name}" for one in results)'
    spec = f'FormatSpec("markdown", "A list", "MIT", {write}, (".md",))'
    add_plugin(f"{HEAD}@hookimpl\ndef register_formats(): return [{spec}]")
    assert cli("predict", palace, "--format", "markdown").out == "* China"
    path = tmp_path / "a.md"
    assert cli("predict", palace, "--output", path).code == 0
    failed = cli("predict", palace, "gone.jpg", "--output", path)
    assert failed.code == 1 and "Writing markdown failed" in failed.err
    assert path.read_text() == "* China"


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from ((node.module, alias.name) for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((alias.name, None) for alias in node.names)


def test_plugins_use_only_the_public_api():
    for module, name in imports(ROOT / "plugins"):
        assert not module.startswith("geoclue.")
        assert module != "geoclue" or name is None or name in geoclue.__all__
