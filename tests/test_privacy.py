"""Nothing leaves the machine, and what is handed on tells nothing of it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from PIL import Image

# The kernel counts every packet that finds no route, whichever library sent it.
ISOLATED = ["unshare", "--user", "--map-root-user", "--net", "sh", "-c"]
COUNTED = '"$@" > /dev/null && cat /proc/net/snmp*'


@pytest.fixture
def isolated(tmp_path):
    """Runs a program with no route, an empty home and no `CI`. Gives its tries and its files."""
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs Linux's network namespaces")

    def run(*command):
        (home := tmp_path / f"empty-{len(list(tmp_path.iterdir()))}").mkdir()
        kept = {name: os.environ[name] for name in ("PATH", "GEOCLUE_HOME", "GEOCLUE_ENCODER")}
        done = subprocess.run(
            [*ISOLATED, COUNTED, "sh", *command],
            env=kept | {"HOME": str(home), "HF_HUB_CACHE": HF_HUB_CACHE},
            capture_output=True, text=True,
        )  # fmt: skip
        assert done.stdout, done.stderr
        names, values, *rest = (line.split() for line in done.stdout.splitlines())
        tries = int(values[names.index("OutNoRoutes")])
        tries += sum(int(row[1]) for row in rest if row[0] == "Ip6OutNoRoutes")
        return tries, [path for path in home.rglob("*") if path.is_file()]

    return run


def test_the_watch_sees_a_connection_that_python_does_not_make(isolated):
    tries, _ = isolated("bash", "-c", "! echo > /dev/tcp/127.0.0.1/9")
    assert tries > 0


def test_a_long_run_tries_no_connection_and_leaves_no_trace(isolated, locator, palace, tmp_path):
    locator.predict(palace, priors=["describe:download the text side"])
    (photos := tmp_path / "photos").mkdir()
    for number in range(160):  # onnxruntime would call home only after some seconds.
        Image.open(palace).crop((number, 0, 400, 300)).save(photos / f"{number}.jpg")
    geoclue = Path(sys.executable).with_name("geoclue")
    options = ["--prior", "describe:a lake", "--report", tmp_path / "report.html"]
    assert isolated(geoclue, "predict", photos, *options) == (0, [])


def test_compiling_and_training_try_no_connection(isolated, toy, tmp_path):
    encoder = shutil.copytree(toy / "encoder", tmp_path / "encoder")  # So that it is compiled.
    options = ["--encoder", f"hf:{encoder}", "--clues", toy / "guide.txt", "--out", tmp_path / "m"]
    assert isolated(sys.executable, "-m", "geoclue", "train", toy / "photos", *options) == (0, [])


def test_a_page_names_no_folder(cli, toy, palace, tmp_path):
    (secret := tmp_path / "secret source").mkdir()
    encoder = shutil.copytree(toy / "encoder", secret / "encoder")
    guide = shutil.copy(toy / "guide.txt", secret)
    photos = shutil.copytree(toy / "photos", secret / "photos")
    (photos / "Kenya" / "broken.png").touch()
    model = ["--model", secret / "model"]
    cli("train", photos, "--encoder", f"hf:{encoder}", "--clues", guide, "--out", secret / "model")
    ring = [[0, 0], [120, 0], [120, 60], [0, 60]]
    (secret / "search.json").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    area = f"area:{secret / 'search.json'}"
    for number, (command, named) in enumerate(
        [
            (
                ["predict", palace, "--prior", f"{area}@70%", "--clues", guide],
                "area:search.json@70%",
            ),
            (["predict", palace, photos / "gone.jpg", "--exclude", area, *model], "hf:encoder"),
            (["eval", photos, *model], "broken.png"),
        ]
    ):
        cli(*command, "--report", page := tmp_path / f"{number}.html")
        text = page.read_text("utf-8")
        assert named in text and "secret" not in text
    assert "secret" not in (secret / "model" / "README.md").read_text("utf-8")
