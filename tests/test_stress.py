import errno
import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import geoclue
from geoclue.encoding import sessions

COMMAND = [Path(sys.executable).with_name("geoclue"), "predict", "--format", "jsonl"]


@pytest.fixture
def folder(tmp_path, palace, locator):
    locator.predict(palace)  # Compiles the model, if no test has yet.
    (tmp_path / "photos").mkdir()
    for number in range(24):
        Image.open(palace).crop((number, 0, 500, 400)).save(
            tmp_path / "photos" / f"{number:02}.jpg"
        )
    return tmp_path / "photos"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_loses_no_finished_work(cli, folder, monkeypatch, stop):
    process = subprocess.Popen(
        [*COMMAND, folder], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        # A shell's background jobs, and so their children, ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip
    first = process.stdout.readline()
    process.send_signal(stop)
    rest, errors = process.communicate()
    finished = (first + rest).decode().splitlines()
    assert process.returncode != 0 and b"Traceback" not in errors
    calls, run = [], sessions.run
    monkeypatch.setattr(sessions, "run", lambda *given: calls.append(1) or run(*given))
    again = cli("predict", folder, "--format", "jsonl").out.splitlines()
    assert len(again) == 24 and len(calls) <= 24 - len(finished)
    assert json.loads(again[0])["pin"] == json.loads(first)["pin"]


def test_two_runs_at_once_agree(folder):
    runs = [subprocess.Popen([*COMMAND, folder], stdout=subprocess.PIPE) for _ in range(2)]
    one, other = (
        [json.loads(line)["pin"] for line in run.communicate()[0].splitlines()] for run in runs
    )
    assert len(one) == 24 and one == other and not any(run.returncode for run in runs)


def without_room(*arguments, **environment):
    """No file may grow past 300 bytes, which programs meet as they meet a full disk."""
    return subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, env=os.environ | environment,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)),
    )  # fmt: skip


def test_a_full_disk_gives_the_answer_or_one_line(folder, palace, tmp_path):
    answered = without_room(folder / "00.jpg")
    assert answered.returncode == 0 and json.loads(answered.stdout)["countries"][0]["code"] == "CN"
    for option, name in (("--output", "old.jsonl"), ("--report", "old.html")):
        (tmp_path / name).write_text("earlier")
        run = without_room(palace, "--no-cache", option, tmp_path / name)
        assert run.returncode == 1 and len(run.stderr.splitlines()) == 1, run.stderr
        assert (tmp_path / name).read_text() == "earlier" and not list(tmp_path.glob(".old*"))
    run = without_room(palace, GEOCLUE_HOME=str(tmp_path / "new"))
    assert run.returncode == 1 and "Traceback" not in run.stderr, run.stderr
    assert os.strerror(errno.EFBIG) in run.stderr.splitlines()[-1]


def test_a_cache_that_cannot_be_written_or_holds_wrong_values_changes_nothing(cli, home, palace):
    expected = cli("predict", palace).out
    [path] = home.glob("cache/embeddings/photos-*-int8-*.sqlite")
    with sqlite3.connect(path) as database:
        database.execute("UPDATE arrays SET data = zeroblob(length(data))")
    database.close()
    assert cli("predict", palace).out == expected
    cli("cache", "clear", "photos")
    path.parent.rmdir()
    path.parent.write_text("in the way")
    assert cli("predict", palace).out == expected


def test_clearing_the_cache_touches_nothing_of_the_users(cli, home, palace, tmp_path):
    (guide := tmp_path / "guide.txt").write_text("Red wooden houses are common in Sweden.")
    geoclue.import_clues(str(guide), name="mine")
    cli("predict", palace)
    (home / "cache" / "compiled").unlink()  # Other tests share what it links to.
    (model := home / "cache" / "my-model").mkdir()
    [stored] = home.glob("cache/embeddings/photos-*-int8-*.sqlite")
    with stored.open("r+b") as file:
        file.truncate(2_500_000)
    assert "photos 2.5" in cli("cache").words
    assert list(home.glob("cache/embeddings/photos-*")) and cli("cache", "clear").code == 0
    assert not list(home.glob("cache/embeddings/*")) and "photos 0.0" in cli("cache").words
    assert model.exists() and "mine" in cli("clues", "list").out


def test_huge_pictures_are_decoded_one_at_a_time(folder, tmp_path):
    (huge := tmp_path / "huge").mkdir()
    make = "from PIL import Image; import sys; Image.new('LA', (15_000, 10_000)).save(sys.argv[1])"
    subprocess.run([sys.executable, "-c", make, huge / "0.png"], check=True)
    for number in range(1, 4):
        os.link(huge / "0.png", huge / f"{number}.png")
    # Through a small parent, because a child's peak memory starts at its parent's.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", measure, *COMMAND, huge, "--no-cache"], capture_output=True
    )
    *answers, peak = done.stdout.splitlines()
    one_picture = 600e6 / (1 if sys.platform == "darwin" else 1024)
    assert len(answers) == 4 and int(peak) < 1.9 * one_picture
