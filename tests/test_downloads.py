"""Against a small stand-in for the Hub on this machine."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import tiny_models
from safetensors import numpy as safetensors

from geoclue.encoding.hub import bar_for_one_file
from geoclue.encoding.hub_slices import _cut

COMMIT, CONTENT = "b" * 40, json.dumps(["Red wooden barns are common in Sweden."]).encode()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.agents.append(self.headers["User-Agent"])
        body = self.server.files.get(self.path.rpartition("/")[2], CONTENT)
        if self.path.startswith("/api/"):
            files = [{"rfilename": "dataset/guidebook.json", "size": 7_000_000}]
            files += [{"rfilename": n, "size": len(b)} for n, b in self.server.files.items()]
            body = json.dumps({"id": "any/model", "sha": COMMIT, "siblings": files}).encode()
        status = 403 if "StreetCLIP" in self.path else 200
        if self.headers["Range"] and self.server.serves_ranges:
            start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            status, body = 206, body[start : last + 1]
            self.server.ranges.append((start, len(body)))
        self.send_response(status)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.requests, server.agents, server.files = [], [], {}
    server.ranges, server.serves_ranges = [], True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")  # Too long for a socket's wait.
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_states_size_and_licence_and_happens_once(hub, installed):
    search = ("clues", "search", "barns", "--clues", "guidebook")
    first = installed(*search, HF_HUB_DISABLE_TELEMETRY="")
    assert all("g-luo/" in request for request in hub.requests), hub.requests
    assert hub.agents and not any("torch/" in agent for agent in hub.agents)
    assert "7 MB; licence: tagged Apache-2.0" in first.err and "Red wooden barns" in first.out
    hub.requests.clear()
    second = installed(*search)
    assert (second.out, second.err, hub.requests) == (first.out, "", [])


def test_a_refusal_names_the_model_and_the_next_step(hub, installed, palace):
    run = installed("predict", palace, "--encoder", "streetclip")
    [line] = run.err.splitlines()
    assert run.code == 1 and "geolocal/StreetCLIP" in line and "hf auth login" in line


def test_offline_with_no_model_says_what_to_do(hub, installed, palace, tmp_path):
    new = {"GEOCLUE_HOME": str(tmp_path / "new"), "GEOCLUE_ENCODER": ""}
    run = installed("predict", palace, HF_HUB_OFFLINE="1", **new)
    [line] = run.err.splitlines()
    assert run.code == 1 and "siglip2-large-patch16-256" in line and "while online" in line


def test_weights_that_another_program_downloaded_get_their_tokenizer(
    hub, installed, tmp_path, palace
):
    whole = tmp_path / "whole"
    whole.mkdir()
    tiny_models.save_streetclip(whole)
    hub.files = {path.name: path.read_bytes() for path in whole.iterdir()}
    snapshot = tiny_models.snapshot(tmp_path / "hub", "someone/clip", COMMIT)
    for name in ("config.json", "preprocessor_config.json", "pytorch_model.bin"):
        (snapshot / name).write_bytes(hub.files[name])
    ask = ("predict", palace, "--format", "json", "--encoder")
    offline = installed(*ask, "hf:someone/clip", HF_HUB_OFFLINE="1")
    assert offline.code == 1 and "while online" in offline.err
    found, expected = (installed(*ask, name).json[0] for name in ("hf:someone/clip", f"hf:{whole}"))
    assert found["countries"] == expected["countries"]
    assert not any("pytorch_model" in request for request in hub.requests)


def test_a_damaged_download_is_fetched_again(hub, installed, tmp_path):
    search = ("clues", "search", "barns", "--clues", "guidebook")
    assert "Red wooden" in installed(*search).out
    next((tmp_path / "hub").glob("*/blobs/*")).write_bytes(CONTENT.replace(b"Red", b"Old"))
    again = installed(*search)
    assert "Red wooden" in again.out and "damaged" in again.err


def test_a_download_through_xet_counts_each_byte_once():
    amounts = []
    bar = bar_for_one_file(amounts.append)
    reporter = pytest.importorskip("huggingface_hub.utils._xet_progress_reporting")
    with reporter.XetDownloadProgressReporter(
        reconstruction_desc="", total=100, log_level=0, tqdm_class=bar
    ) as xet:
        for received, written, shown in ((40, 0, 40), (70, 50, 70), (90, 100, 100)):
            report = Mock(total_bytes=100, total_bytes_completed=written)
            report.total_transfer_bytes_completed = received
            report.total_bytes_completion_rate = report.total_transfer_bytes_completion_rate = 1
            xet.update_progress(report)
            assert sum(amounts) == shown
    assert sum(amounts) == 100


FETCH = """import geoclue, sys
from geoclue import progress
progress.notice = lambda text: print(text, file=sys.stderr)
files = geoclue.HubFiles("any/model", (), revision=sys.argv[1], licence="MIT")
try:
    print(geoclue.HubSlice(files, "image.", "image side", 2, sys.argv[2]).fetch())
except geoclue.ModelError as error:
    sys.exit(str(error))
"""
TENSORS = {
    name: np.random.default_rng(size).normal(size=size).astype(np.float32)
    for name, size in {"a.text": 900_000, "image.a": 300_000, "image.b": 200_000, "z": 9}.items()
}


@pytest.fixture
def fetch_slice(hub):
    """Each call is a process of its own, and gives the weights' file, if any, and the messages."""
    whole = safetensors.save(TENSORS)
    hub.files = {"config.json": b"{}", "model.safetensors": whole}
    header, start, end = _cut(whole, "image.")
    digest = hashlib.sha256(header + whole[start:end]).hexdigest()

    def fetch(**environment):
        hub.ranges.clear()
        command = [sys.executable, "-c", FETCH, COMMIT, digest]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
        folder = done.stdout.strip()
        return Path(folder) / "model.safetensors" if folder else None, done.stderr

    return fetch


def holds(path, *names):
    found = safetensors.load_file(path)
    return set(found) == set(names) and all((found[n] == TENSORS[n]).all() for n in names)


def test_one_tower_is_downloaded_alone_and_works_offline_from_a_copy(hub, fetch_slice, tmp_path):
    path, said = fetch_slice(HF_HUB_CACHE=str(tmp_path / "hf" / "hub"))
    assert holds(path, "image.a", "image.b") and "(2 MB; licence: MIT)" in said
    assert sum(length for _, length in hub.ranges) == 2**20 + 2_000_000
    copy = (tmp_path / "hf").rename(tmp_path / "elsewhere")
    hub.requests.clear()
    path, said = fetch_slice(HF_HOME=str(copy), HF_HUB_CACHE=str(copy / "hub"), HF_HUB_OFFLINE="1")
    assert holds(path, "image.a", "image.b") and path.with_name("config.json").is_file()
    assert not said and not hub.requests


def test_a_stopped_download_of_a_tower_goes_on_where_it_was(hub, fetch_slice):
    path, _ = fetch_slice()
    path.with_suffix(".safetensors.incomplete").write_bytes(path.read_bytes()[:-1000])
    path.unlink()
    assert holds(fetch_slice()[0], "image.a", "image.b") and hub.ranges[-1][1] == 1000


def test_a_tower_that_is_not_the_pinned_one_is_never_used(hub, fetch_slice):
    whole = hub.files["model.safetensors"]
    hub.files["model.safetensors"] = whole[:-1000] + bytes(1000)
    path, said = fetch_slice()
    assert path is None and "arrived damaged" in said
    hub.files["model.safetensors"] = whole
    path, _ = fetch_slice()
    path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    path, said = fetch_slice()
    assert holds(path, "image.a", "image.b") and "is damaged" in said


def test_a_whole_copy_is_used_and_comes_from_a_mirror_that_serves_no_ranges(hub, fetch_slice):
    hub.serves_ranges = False
    assert holds(fetch_slice()[0], *TENSORS)
    hub.serves_ranges = True
    hub.requests.clear()
    assert holds(fetch_slice()[0], *TENSORS) and not hub.requests
