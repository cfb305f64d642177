"""Writing that stands in the scene, and the same typed as `sign:`."""

import json
import random
import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFont
from writing_parts import drawing

import geoclue
from geoclue.writing import signs, tesseract
from geoclue_text.languages import LANGUAGES
from geoclue_text.source import evidence_of


def favoured(atlas, text, script="latin"):
    """The countries of the places that a line, as read from a photo, speaks for most."""
    found = evidence_of([geoclue.Line(signs.private(text), script, (0, 0, 1, 1))], atlas)
    total = sum(one.at(np.arange(len(atlas))) for one in found)
    best = np.unique(atlas.country[total > total.max() - 0.3]) if found else []
    return {atlas.countries[number].code for number in best}


@pytest.mark.parametrize(
    ("text", "country"),
    [
        ("Maes Carafanau", "GB"), ("AUTO MECÂNICA", "BR"), ("D34 CHELLES", "FR"),
        ("Brīvības iela", "LV"), ("Hauptstraße 12", "DE"), ("ulica Długa", "PL"),
        ("Tel +46 8 123 456 78", "SE"), ("www.example.co.za", "ZA"), ("25 zł", "PL"),
        ("(617) 555-0123", "US"), ("Tour Eiffel", "FR"), ("Bayern", "DE"), ("Paris", "FR"),
    ],
)  # fmt: skip
def test_a_sign_speaks_for_its_country(atlas, text, country):
    assert country in (found := favoured(atlas, text)) and len(found) < 12


@pytest.mark.parametrize(
    "text",
    [
        "Victoria Road", "Hotel Berlin", "Boston Pizza", "TOYOTA", "Coca-Cola", "Nokia",
        "Best Buy Sale", "Reading Room", "Institute of", "KE KE", "Capital", "+18", "Caffè Latte",
    ],
)  # fmt: skip
def test_brands_streets_and_english_words_are_no_evidence(atlas, text):
    assert favoured(atlas, text) == set()


def test_a_street_named_after_a_town_gives_only_its_language(atlas):
    found = evidence_of([geoclue.Line("Rue de Varsovie", "latin", (0, 0, 1, 1))], atlas)
    assert [one.column for one in found] == ["language"]


def test_sixty_languages_are_known_by_their_words(atlas):
    def is_known(language):
        own = {*language.listed("where"), *language.entry.get("regions", ())}
        words = " ".join(language.listed("streets")[:1] + language.listed("words")[:3])
        line = geoclue.Line(words, language.listed("scripts")[0], (0, 0, 1, 1))
        named = [one.note for one in evidence_of([line], atlas) if one.column == "language"]
        return language.name in "".join(named) and own & favoured(atlas, words, line.script)

    assert sum(bool(is_known(language)) for language in LANGUAGES.values()) >= 60


def test_a_distance_widens_a_towns_surroundings(atlas):
    def share_far_away(text):
        [found] = evidence_of([geoclue.Line(signs.private(text), "latin", (0, 0, 1, 1))], atlas)
        weights = np.expm1(found.values) * atlas.in_countries(["SE"])
        return weights[atlas.km_from(59.86, 17.64) > 100].sum() / weights.sum()

    assert share_far_away("Uppsala 140") > 2 * share_far_away("Uppsala")


@given(st.from_regex(r"(\+|00|\()?[0-9][0-9 ().-]{0,14}[0-9]", fullmatch=True), st.text(max_size=3))
def test_no_number_is_kept_whole(number, before):
    kept = signs.private(f"{before} AB {number}").rpartition("AB")[2]
    assert len(re.findall(r"\d", kept)) <= 6 and (
        number[0] in "+0(" or len(number) > 11 or "#" in kept
    )


@given(st.text(max_size=40))
def test_any_text_can_be_typed(locator, text):
    [statement] = locator.understand([f"sign:a{text.replace('@', '')}"]).statements
    assert statement.understood.startswith(("a sign with", "nothing"))


@pytest.fixture
def street_with(data, tmp_path):
    def draw(text, language="en", seed=3):
        if not shutil.which("fc-list"):
            pytest.skip("needs fontconfig")
        asked = ["fc-match", "-f", "%{file}\t%{lang}", f"sans:bold:lang={language}"]
        file, languages = subprocess.check_output(asked, text=True).split("\t")
        if language not in languages.split("|"):
            pytest.skip(f"needs a font for the language {language}")
        photos = geoclue.read_dataset(data / "street-europe", "val").photos
        picture = Image.open(next(p.file for p in photos if p.country == "HU")).resize((900, 675))
        board = drawing.sign(text, ImageFont.truetype(file, 30), random.Random(seed))
        picture.paste(board, (340, 260), board)
        picture.save(path := tmp_path / f"{language}{seed}.jpg", quality=88)
        return path

    return draw


def test_a_sign_counts_but_cannot_carry_a_verdict(cli, locator, street_with):
    path = street_with("D34 CHELLES")
    answer = locator.verify(path, "Chelles")
    assert answer.countries[0].code == "FR" and answer.calibrated
    assert [one.text for one in answer.text] == ["CHELLES"] and not answer.looked_at.left_out
    assert answer.verdict == "undecided" and answer.levels["town"].needs_writing
    assert "supported only by writing" in cli("verify", path, "--claim", "Chelles").words
    [unread] = cli("predict", path, "--without", "text", "--format", "json").json
    assert not unread["text"] and "text" not in [one["source"] for one in unread["evidence"]]


def test_a_phone_number_is_neither_shown_nor_stored(cli, street_with, home, tmp_path):
    path = street_with("Tel +36 1 487 6521")
    run = cli("predict", path, "--format", "json", "--report", tmp_path / "a.html")
    assert [one["text"] for one in run.json[0]["text"]] == ["+36"]
    kept = b"".join(file.read_bytes() for file in (home / "cache" / "embeddings").iterdir())
    assert b"+36" in kept and b"####" in kept
    assert (
        b"487 6521" not in kept + json.dumps(run.json).encode() + (tmp_path / "a.html").read_bytes()
    )


FOREIGN = [
    ("Владивосток", "ru", "cyrillic"), ("Θεσσαλονίκη", "el", "greek"),
    ("مطار بغداد", "ar", "arabic"), ("ירושלים", "he", "hebrew"), ("เชียงใหม่", "th", "thai"),
    ("부산광역시", "ko", "hangul"), ("वाराणसी", "hi", "devanagari"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "language", "script"), FOREIGN)
def test_another_script_is_named_and_with_tesseract_read(
    locator, street_with, monkeypatch, text, language, script
):
    # Any one sign may be misread, and fonts differ between machines. The benchmark has the rates.
    paths = [street_with(text, language, seed) for seed in range(6)]

    def lines():
        return [line for path in paths for line in locator.observe(path).photo.writing[:1]]

    with monkeypatch.context() as bare:
        bare.setattr(tesseract, "packs", dict)
        assert [(one.script, one.text) for one in lines()].count((script, "")) >= 3
    if script not in tesseract.packs():
        pytest.skip(f"needs Tesseract and its pack for {script}")
    assert text.replace(" ", "") in [one.text.replace(" ", "") for one in lines()]


def test_plugins_says_which_scripts_can_be_read(cli, monkeypatch):
    monkeypatch.setattr(tesseract, "packs", lambda: {"thai": "Thai"})
    assert re.search(r"Latin, Chinese, Japanese, Thai\. Only names.*Cyrillic", cli("plugins").words)
