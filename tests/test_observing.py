"""Observations of real photos, and one locator on several threads."""

import logging
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from threadpoolctl import threadpool_info

import geoclue
from geoclue import progress, reading, storage
from geoclue.encoding import sessions
from geoclue.encoding.loading import quietly
from geoclue.threads import map_in_order, one_blas_thread


def test_an_observation_answers_and_reports_after_its_file_is_gone(
    locator, palace, tmp_path, monkeypatch
):
    path = shutil.copy(palace, tmp_path / "photo.jpg")
    expected = locator.predict(path, priors=["Asia"]), locator.verify(path, "Xian", exclude="Peru")
    observation, report = locator.observe(path), geoclue.Report()
    path.unlink()
    monkeypatch.setattr(sessions, "run", lambda *_: pytest.fail("embedded again"))
    found = observation.answer(["Asia"], report=report), observation.verify("Xian", exclude="Peru")
    assert found == expected
    report.save(tmp_path / "page.html")
    assert "data:image/jpeg" in (tmp_path / "page.html").read_text("utf-8")


def test_a_report_does_not_open_a_file_again(cli, palace, flower, tmp_path, monkeypatch):
    opened, open_photo = [], reading.open_photo
    cli("predict", palace)
    monkeypatch.setattr(reading, "open_photo", lambda path: opened.append(path) or open_photo(path))
    assert cli("predict", palace, flower, "--report", tmp_path / "page.html").code == 0
    assert opened.count(flower) == 1


def test_an_answer_says_what_it_rests_on(cli, palace, tmp_path):
    run = cli("predict", palace, "--prior", "terrain:lake", "--report", tmp_path / "page.html")
    for text in (run.words, (tmp_path / "page.html").read_text("utf-8")):
        assert "China against" in text and "where people take such photos" in text
        assert "to 1 for CN" in text and "your prior: probably lake" in text
    [bare] = cli("predict", palace, "--without", "names", "--format", "json").json
    assert "names" not in [one["source"] for one in bare["evidence"]] and not bare["calibrated"]
    assert bare["countries"][0]["probability"] < 0.5
    assert "Did you mean streets" in cli("predict", palace, "--without", "street").err


def test_one_locator_serves_several_threads_from_the_start(locator, palace, tmp_path):
    files = [tmp_path / f"{number}.png" for number in range(6)]
    for number, file in enumerate(files):
        Image.open(palace).crop((40 * number, 0, 400, 400)).save(file)

    def ask(shared, number):
        many = shared.predict_many(files[number : number + 2], priors=[f"describe:{number} lakes"])
        return [one.countries[0].probability for one in (shared.predict(files[number]), *many)]

    fresh = geoclue.Locator(device="cpu", cache=False)
    with ThreadPoolExecutor(5) as pool:
        found = list(pool.map(ask, [fresh] * 5, range(5)))
    assert found == [pytest.approx(ask(locator, number), abs=1e-3) for number in range(5)]


def test_each_thread_has_its_own_listener_which_its_helpers_reach():
    barrier = threading.Barrier(2)

    def speak(name):
        heard, listener = [], geoclue.Listener()
        listener.notice = heard.append
        with geoclue.listening(listener):
            barrier.wait()
            list(map_in_order(progress.notice, [name] * 2))
            barrier.wait()
        return heard

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(speak, "ab")) == [["a", "a"], ["b", "b"]]


@pytest.mark.parametrize("block", [quietly, one_blas_thread])
def test_calls_that_overlap_leave_the_process_as_it_was(block):
    def state():
        return logging.root.manager.disable, [pool["num_threads"] for pool in threadpool_info()]

    before, entered, left = state(), threading.Event(), threading.Event()

    def second():
        with block():
            entered.set()
            left.wait()

    with block():
        (thread := threading.Thread(target=second)).start()
        entered.wait(0.2)
    left.set()
    thread.join()
    assert state() == before


def test_two_drafts_of_one_file_do_not_collide(tmp_path):
    with storage.replacing(tmp_path / "a") as one, storage.replacing(tmp_path / "a") as other:
        one.write_text("one")
        other.write_text("other")
    assert [path.read_text() for path in tmp_path.glob("*a*")] == ["one"]
