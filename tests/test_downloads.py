"""Against a small stand-in for the Hub on this machine."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import pytest
import tiny_models

from geoclue.encoding.hub import _bar_for_one_file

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
        self.send_response(403 if "StreetCLIP" in self.path else 200)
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
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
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
    run = installed("predict", palace, HF_HUB_OFFLINE="1", GEOCLUE_HOME=str(tmp_path / "new"))
    [line] = run.err.splitlines()
    assert run.code == 1 and "siglip2-base-patch16-224" in line and "while online" in line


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
    bar = _bar_for_one_file(amounts.append)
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
