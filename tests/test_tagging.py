import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geoclue import Passage
from geoclue.clues.importing import open_clues
from geoclue.clues.mentions import find_mentions
from geoclue.clues.tagging import Tagger
from geoclue_text.languages import SCRIPTS


def tag(text, heading=None):
    return list(Tagger(Counter()).tag([Passage(text, "test", heading)]))


@pytest.mark.parametrize(
    ("sentence", "about", "against"),
    [
        ("Swedish barns are red.", "SE", ""),
        ("Holland and the U.K. have yellow rear plates.", "NL GB", ""),
        ("Birch woods are common in Scandinavia.", "DK NO SE", ""),
        ("Sweden is the Nordic country with short edge dashes.", "SE", ""),
        ("Onion domes are common in Bavaria and around Kazan.", "DE RU", ""),
        ("Unlike Norway, Sweden has white centre lines.", "SE", "NO"),
        ("Unlike Norway, Sweden and Denmark have white centre lines.", "SE DK", "NO"),
        ("Unlike Norway, Finland and Iceland, Sweden has blue signs.", "SE", "NO FI IS"),
        ("Poles are thinner in Peru than in Chile.", "PE", "CL"),
        ("Portuguese is spoken in Brazil.", "BR", ""),
        ("Georgia has its own rounded script.", "GE", ""),
        ("Red clay is common in Georgia and Alabama.", "US", ""),
        ("Adobe houses are common in New Mexico.", "US", ""),
        ("Niger is drier than Nigeria.", "NE", "NG"),
        ("Papua New Guinea, Equatorial Guinea and Guinea-Bissau are wet.", "PG GQ GW", ""),
        ("Kerbs in Jordan are often striped.", "JO", ""),
        ("Mailboxes on posts tell us it is the US.", "US", ""),
        ("i always see red soil in brazil", "BR", ""),
    ],
)
def test_which_countries_a_sentence_is_about(sentence, about, against):
    [clue] = tag(sentence)
    assert (clue.countries, clue.contrasts) == (about.split(), against.split())


@pytest.mark.parametrize(
    "sentence",
    [
        "We had turkey on our best china.",
        "Michael Jordan showed us the road.",
        "Chad said that the poles were wooden.",
        "A guinea pig crossed the Indian Ocean.",
        "Nice poles stand along the Central road.",
        "Is this bollard from Sweden?",
    ],
)
def test_words_that_only_look_like_places_and_questions_give_no_clue(sentence):
    assert tag(sentence) == []


def test_a_heading_tags_what_stands_under_it():
    first, second = tag("Barns are red. Unlike Norway, lines are white.", "Europe > Sweden > Roads")
    assert first.countries == second.countries == ["SE"] and second.contrasts == ["NO"]
    assert tag("Pines are common in Georgia.", "United States")[0].countries == ["US"]
    assert tag("Barns are red.", "A guide to Europe") == []


@pytest.mark.parametrize(
    ("sentence", "description", "cue"),
    [
        ("Red wooden barns are typical of rural Sweden.", "Red wooden barns", "architecture"),
        (
            "Unlike Sweden, Norway has yellow centre lines.",
            "has yellow centre lines",
            "road markings",
        ),
        (
            "Danish bollards have a yellow reflector.",
            "bollards have a yellow reflector",
            "bollards",
        ),
        ("Sweden does not have yellow plates.", "", "plates"),
    ],
)
def test_places_are_masked_and_the_cue_is_named(sentence, description, cue):
    [clue] = tag(sentence)
    assert (clue.description, clue.cue) == (description, cue)


@given(
    st.lists(
        st.sampled_from(
            ["unlike", "Sweden", "New", "Mexico", ",", "and", "US", "in", "'s", "é", "."]
        )
    )
)
def test_tags_never_contradict_each_other(words):
    for clue in tag(" ".join(words)):
        assert clue.countries and not set(clue.countries) & set(clue.contrasts)
        assert "Sweden" not in clue.description


def test_direct_mentions_match_the_real_guidebook(data, atlas):
    code_of = {country.iso3: country.code for country in atlas.countries} | {"UAE": "AE"}
    both = labelled = found = 0
    for clue in json.loads((data / "clues" / "g3-guidebook" / "guidebook.json").read_bytes()):
        theirs = {code_of[label["ISO3"]] for label in clue["geoparsed"] if label["end"]}
        mentions = find_mentions(clue["text"])
        ours = {m.countries[0] for m in mentions if m.kind in ("name", "demonym")}
        both, labelled, found = both + len(theirs & ours), labelled + len(theirs), found + len(ours)
    assert both / found >= 0.97 and both / labelled >= 0.97


@pytest.fixture(scope="module")
def guide():
    return open_clues("guide").clues


def test_the_guide_is_wide_and_every_clue_can_be_matched(guide):
    counts = Counter(code for clue in guide for code in clue.countries)
    assert len(guide) >= 1500 and len(counts) >= 150 and sum(n >= 8 for n in counts.values()) >= 90
    assert all(clue.description and not find_mentions(clue.description) for clue in guide)


def test_the_guide_agrees_with_the_atlas(guide, atlas, locator):
    checked = Counter()
    for clue in guide:
        country = atlas.countries[atlas.country_number[clue.countries[0]]]
        text = clue.text.partition(", unlike")[0]
        if clue.cue == "driving side":
            assert country.drives_on in text, text
            checked["side"] += 1
        if unit := re.search(r"\b(mph|miles)\b|\bkilometres\b", text):
            assert (country.speed_unit == "mph") == bool(unit[1]), text
            checked["unit"] += 1
        named = re.search(r"Cyrillic|Hangul|\w+(?= (?:script|lettering|characters))", text)
        if named and named[0].lower() in {*SCRIPTS, "chinese", "burmese", "japanese"} - {"latin"}:
            limits = locator.understand([f"see:{named[0]} script"]).limits
            assert limits[atlas.in_countries(clue.countries)].max() > limits.min(), text
            checked["script"] += 1
    assert min(checked[kind] for kind in ("side", "unit", "script")) >= 2


def test_the_guide_shares_no_run_of_eight_words_with_the_real_guidebooks(guide, data):
    def runs(texts):
        for words in (re.findall(r"\w+", text.lower()) for text in texts):
            yield from (tuple(words[at : at + 8]) for at in range(len(words) - 7))

    g3 = json.loads((data / "clues" / "g3-guidebook" / "guidebook.json").read_bytes())
    navig = (data / "clues" / "navig-guidebook" / "text_descriptions.txt").read_text("utf-8")
    theirs = set(runs([*(clue["text"] for clue in g3), *navig.splitlines()]))
    assert len(theirs) > 10_000 and not theirs & set(runs(clue.text for clue in guide))
