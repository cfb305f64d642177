"""The manual's examples. Blocks marked sh and python run; those marked text, which need downloads
or data that a test lacks, must at least parse."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from conftest import ROOT
from PIL import Image

from geoclue.cli.main import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = runpy.run_path(str(ROOT / "docs" / "write_cli_reference.py"))


def blocks(page, kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", page.read_text("utf-8"))


def commands(text):
    lines = (line.strip() for line in text.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("geoclue ")]


def test_the_examples_run(cli, tmp_path, monkeypatch, palace, flower):
    monkeypatch.chdir(tmp_path)
    for folder in ("holiday", "my-photos/China", "my-photos/Japan"):
        Path(folder).mkdir(parents=True)
    for name in ("photo.jpg", "north.jpg", "holiday/a.jpg"):
        shutil.copy(palace, name)
    for name in ("south.jpg", "holiday/b.jpg"):
        shutil.copy(flower, name)
    for number in range(10):
        for country, photo in (("China", palace), ("Japan", flower)):
            Image.open(photo).crop((number, 0, 400, 300)).save(f"my-photos/{country}/{number}.jpg")
    Path("notes.md").write_text("# Sweden\n\nRed wooden houses have white corners.\n")
    ran = 0
    for page in PAGES:
        for arguments in commands("".join(blocks(page, "sh"))):
            run = cli(*arguments)
            assert run.code == 0, (page.name, arguments, run.err)
            ran += 1
        for code in blocks(page, "python"):
            exec(code, {})
    assert ran > 15


def test_every_other_example_parses():
    texts = [*REFERENCE["helps"]().values(), *(b for page in PAGES for b in blocks(page, "text"))]
    examples = commands("\n".join(texts))
    assert len(examples) > 20
    for arguments in examples:
        command = typer.main.get_command(app)
        while arguments and arguments[0] in getattr(command, "commands", {}):
            command = command.commands[arguments.pop(0)]
        command.make_context("geoclue", arguments)


def test_the_reference_is_current_and_each_command_has_an_example():
    assert REFERENCE["PATH"].read_text("utf-8") == REFERENCE["reference"](), "run `make docs`"
    assert all("Example" in text for text in REFERENCE["helps"]().values())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_shell_completes_commands_and_options(installed):
    def completed(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return installed(_GEOCLUE_COMPLETE="complete_bash", **words).out.split()

    assert completed("geoclue pre") == ["predict"]
    assert completed("geoclue predict --tog") == ["--together"]
