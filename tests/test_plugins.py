import ast
import subprocess
import sys
from importlib.metadata import EntryPoint
from shutil import copytree

import pytest
from conftest import ROOT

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


def test_the_example_installs_and_its_clues_explain_a_prediction(installed, tmp_path, palace):
    source, site = copytree(ROOT / "plugins" / "example", tmp_path / "example"), tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", site, source], check=True
    )
    run = installed(
        "predict", palace, "--clues", "postcards", "--format", "json", PYTHONPATH=str(site)
    )
    [clue] = run.json[0]["clues"]
    assert clue["source"] == "postcards (model-written)" and "Temple towers" in clue["text"]
    assert clue["favours"] == "CN" and not clue["moved_answer"]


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
