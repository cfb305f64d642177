"""Against a small stand-in for the Hub on this machine."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT, CONTENT = "b" * 40, json.dumps(["Red wooden barns are common in Sweden."]).encode()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = CONTENT
        if self.path.startswith("/api/"):
            files = [{"rfilename": "dataset/guidebook.json", "size": 7_000_000}]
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
    server.requests = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_states_size_and_licence_and_happens_once(hub, installed):
    search = ("clues", "search", "barns", "--clues", "guidebook")
    first = installed(*search)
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
