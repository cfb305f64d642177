"""Whole tasks in the workbench, in headless Chromium, and what its server refuses."""

import base64
import json
import shlex
import signal
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pytest
from conftest import point_of, tagged
from playwright.sync_api import expect

import geoclue
from geoclue.encoding.cpu import CpuRunner
from geoclue.workbench import server
from geoclue.workbench.server import Workbench

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def uncached():
    return geoclue.Locator(cache=False)


@pytest.fixture
def serve(uncached):
    started = []

    def run(*paths):
        bench = Workbench(uncached, list(map(str, paths)))
        started.append((bench, thread := Thread(target=bench.run)))
        thread.start()
        return bench

    yield run
    for bench, thread in started:
        bench.stop()
        thread.join()


@pytest.fixture
def page(serve, visit, palace):
    page = visit(serve(palace).address)
    expect(page.locator("h1:visible")).to_contain_text("China")
    return page


def tell(page, text, kind="prior"):
    page.select_option("#kind", kind)
    page.fill("#told", text)
    page.keyboard.press("Enter")


def click_at(page, *spots, view=None):
    if view:
        page.evaluate(
            "v => document.getElementById('map').leaflet.setView(...v, {animate: false})", view
        )
    page.locator("#map").scroll_into_view_if_needed()
    for spot in spots:
        page.mouse.click(*point_of(page, *spot))


def saved(page, form, button="#save"):
    page.select_option("#form", form)
    with page.expect_download() as download:
        page.click(button)
    return Path(download.value.path()).read_text("utf-8")


def send(address, path="", body=None, **headers):
    own = urlsplit(address)
    connection = HTTPConnection(own.netloc)
    connection.request("GET" if body is None else "POST", own.path + path, body, headers)
    return (response := connection.getresponse()).status, response.read()


def test_narrowing_down_reads_nothing_again_and_the_command_gives_the_same(page, cli, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(CpuRunner, "embed", None)
        page.fill("#told", "east as")
        expect(page.locator("#suggestions option").first).to_have_attribute("value", "East Asia")
        page.click("[data-tool=exclude]")
        click_at(page, (33, 105), view=[[30, 115], 3])
        expect(page.locator(".chip")).to_have_text(["not China"])
        page.click("[data-tool=circle]")
        click_at(page, (35, 136), (35, 128))
        expect(page.locator(".chip").last).to_contain_text("km")
        expect(page.locator("[data-key=prior]")).to_be_visible()
        page.click("[data-tool=area]")
        click_at(page, (20, 119), (27, 119), (27, 124), (20, 124), (20, 119), view=[[25, 122], 4])
        expect(page.locator(".chip").last).to_contain_text("4 corners")
        page.click("summary >> text=Tick")
        page.check(".ticks [data-prior='see:palm trees']")
        page.click("summary >> text=Switch")
        page.uncheck("[data-source=clues]")
        expect(page.locator(".chip")).to_have_count(5)
        tell(page, "Atlantis of the North Pole")
        expect(page.locator("#problem")).to_contain_text("Atlantis")
        [record] = json.loads(saved(page, "json"))
    assert record["countries"][0]["code"] in ("TW", "JP", "KR") and len(record["priors"]) == 4
    assert cli(*shlex.split(page.inner_text("#command"))[1:], "--format", "json").json == [record]
    page.reload()
    for left in range(5, 0, -1):
        expect(page.locator(".chip")).to_have_count(left)
        page.locator(".chip").first.click()
    expect(page.locator("h1:visible")).to_contain_text("China")


def test_claims_by_name_and_by_click_and_a_report_with_notes(page):
    tell(page, "China", "claim")
    expect(page.locator("h1:visible")).to_contain_text("is supported")
    page.click(".chip")
    expect(page.locator(".chip")).to_have_count(0)
    page.focus("[data-tool=claim]")
    page.keyboard.press("Enter")
    click_at(page, view=[[48.858, 2.294], 6])
    page.keyboard.press("Enter")
    expect(page.locator("h1:visible")).to_contain_text("is unlikely")
    assert "geoclue verify" in page.inner_text("#command")
    page.fill("#notes", "Sent <b>by</b> a reader")
    report = saved(page, "report")
    assert "Sent &lt;b&gt;by" in report and "48.858" in report and "connect-src" not in report


def test_a_dragged_crop_is_a_chip(page):
    page.click("#crop")
    box = page.locator(".frame").bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] + 20)
    page.mouse.up()
    expect(page.locator(".chip")).to_have_text("Only the crop 0%,0%,50%,100%")
    page.wait_for_function("() => document.querySelector('.frame img').naturalWidth === 320")


def test_files_are_picked_pasted_dropped_and_grouped_and_none_is_stored(
    serve, visit, palace, flower, tmp_path, home
):
    page = visit(serve().address, width=360)
    (broken := tmp_path / "<b>broken.jpg").write_bytes(b"not a photo")
    located = tagged(palace, tmp_path / "gps.jpg", (40, 116.27))
    page.set_input_files("#pick-files", [located, broken])
    expect(page.locator("#strip li").last).to_contain_text("not an image")
    expect(page.locator(".mark.own")).to_have_count(1)
    for number, event in enumerate(
        ["ClipboardEvent('paste', {clipboardData})", "DragEvent('drop', {dataTransfer})"]
    ):
        page.evaluate(
            f"""text => {{
              const clipboardData = new DataTransfer(), dataTransfer = clipboardData;
              const bytes = Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
              dataTransfer.items.add(new File([bytes], "f.jpg"));
              dispatchEvent(new {event});
            }}""",
            base64.b64encode(Path(flower).read_bytes()).decode(),
        )
        expect(page.locator("#strip li")).to_have_count(3 + number)
    page.locator("#strip input").first.check()
    page.locator("#strip input").last.check()
    page.click("#group")
    expect(page.locator("#command")).to_contain_text("gps.jpg f.jpg --together")
    rows = saved(page, "csv", "#save-all").splitlines()
    assert len(rows) == 6 and "not an image" in rows[2]
    assert not list(home.glob("cache/embeddings/photos-*"))


def test_practice_scores_a_guess_and_reviews_what_was_confused(serve, visit, palace, tmp_path):
    tagged(palace, tmp_path / "set" / "a.jpg")
    (tmp_path / "set" / "labels.csv").write_text("image,lat,lon\na.jpg,40.0,116.27\n")
    page = visit(serve(tmp_path / "set").address)
    page.click("#to-practise")
    page.click("#hint")
    assert page.locator("#hints p").count() == 1 and "%" not in page.inner_text("main")
    click_at(page, (36.2, 138.5), view=[[36, 130], 4])
    page.click("#guess")
    expect(page.locator("h1:visible")).to_have_text("It was China")
    assert "Japan, wrong" in page.inner_text("#head") and "China, right" in page.inner_text("#head")
    assert page.locator(".mark").count() == 3
    page.click("#finish")
    expect(page.locator("#details")).to_contain_text("You took China for Japan")
    assert "Traffic on the left" in page.inner_text("#details")


def test_it_answers_only_its_own_page(serve, palace, tmp_path, monkeypatch):
    bench = serve(palace)
    address, root = bench.address, bench.address.rsplit("/", 2)[0]
    assert urlsplit(address).hostname == "127.0.0.1" and send(address)[0] == 200
    assert send(f"{root}/")[0] == send(f"{root}/guess/", "spots", b"{}")[0] == 403
    assert send(address, Host="other.example")[0] == 403
    assert send(address, "spots", b"{}", Origin="http://other.example")[0] == 403
    assert [send(bench.address_for_once)[0] for _ in range(2)] == [303, 403]
    assert send(address, f"../../{palace}")[0] == send(address, "_bench", b"{}")[0] == 404
    assert (
        send(address, "answer", b"[")[0]
        == send(address, "answer", b'{"spot": 9, "chips": []}')[0]
        == 400
    )
    (secret := tmp_path / "secret.txt").write_text("Hidden words")
    for prior in (str(secret), f"near {secret}", f"area:{secret}", f"not area:{palace}"):
        asked = json.dumps({"spot": 0, "chips": [["prior", prior]]})
        assert b"opens no file" in send(address, "answer", asked)[1]
    monkeypatch.setattr(server, "MOST_FILE_BYTES", 10)
    assert b"over the limit" in send(address, "upload?name=a.jpg", bytes(11))[1]


def test_the_command_prints_its_address_and_stops_cleanly(cli):
    command = [Path(sys.executable).with_name("geoclue"), "serve", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            address = run.stdout.readline().strip()
            assert send(address, "spots", b"{}") == (200, b"[]")
            assert "cannot be used" in cli("serve", "--port", urlsplit(address).port).err
        finally:
            run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.stderr.read() and run.wait() == 0
