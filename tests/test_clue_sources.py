import json
import zipfile
from compression import zstd

import pytest

import geoclue
from geoclue.clues import library
from geoclue.clues.importing import open_clues

BARNS, LINES = "Barns are painted red.", "Centre lines are yellow."
GUIDES = {
    "md": f"# Europe\n## Sweden\n- {BARNS}\n\n## Norway\nCentre lines\nare **yellow**.\n",
    "html": f"<nav>Go to the Peru page.</nav><h2>Sweden</h2><p>{BARNS}<h2>Norway</h2>"
    f"<figure><img><figcaption>{LINES}</figcaption></figure><script>Chile is long.</script>",
    "txt": f"\ufeffSweden\r\n------\r\n- {BARNS}\r\n\r\nNorway:\r\nCentre lines\r\nare yellow.\r\n",
    "csv": f"My tips\nCountry;Tip\nSweden;{BARNS}\n;\nno;{LINES}\n",
    "json": json.dumps({"SE": [BARNS], "others": [{"Text": LINES, "countries": ["Norway"]}]}),
}
TIP = "Sweden has short dashes on the edge lines."


def comment(body, **fields):
    link = "/r/geoguessr/comments/abc/tips/def/"
    return {
        "body": body,
        "score": 9,
        "author": "someone",
        "subreddit": "geoguessr",
        "permalink": link,
    } | fields


COMMENTS = [
    comment(f"{TIP} Thanks u/helper_name!"),
    comment("sweden usually has short dashes on edge lines"),
    comment("Are the poles in Peru painted?"),
    comment("why do the poles in Chile look odd"),
    comment("&gt; Poland has poles with holes.\n\nNot sure."),
    comment("Kenya has yellow plates.", score=0),
    comment("Ghana has yellow plates.", author="AutoModerator"),
    comment("Spain has tall bollards.", subreddit="travel"),
    comment("Italy has blue plates.", _meta={"was_deleted_later": True}),
    comment("[deleted]"),
    comment("I really love Portugal so much."),
]


def listing(items):
    return {
        "kind": "Listing",
        "data": {"children": [{"kind": "t1", "data": item} for item in items]},
    }


@pytest.mark.parametrize("suffix", GUIDES)
def test_every_format_of_guide_gives_the_same_clues(tmp_path, suffix):
    path = tmp_path / f"guide.{suffix.upper()}"
    path.write_bytes(GUIDES[suffix].encode())
    found = [(clue.text, clue.countries) for clue in open_clues(str(path)).clues]
    assert found == [(BARNS, ["SE"]), (LINES, ["NO"])]


def test_the_real_guidebooks_are_read(data):
    g3 = open_clues(f"guidebook:{data}/clues/g3-guidebook/guidebook.json").clues
    run_on = [clue for clue in g3 if 1125 <= int(clue.origin.split()[-1]) <= 1161]
    assert len(g3) > 3400 and run_on and not any(clue.countries[0] == "VI" for clue in run_on)
    assert len(open_clues(f"{data}/clues/navig-guidebook/text_descriptions.txt").clues) > 2500


@pytest.mark.parametrize("form", ["thread.json", "dump.ndjson", "dump.zst"])
def test_reddit_keeps_the_tip_and_its_link_and_no_name(tmp_path, home, form):
    lines = "\n".join([*map(json.dumps, COMMENTS), "{broken"]).encode()
    # As in the real dumps.
    stream = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    nested = COMMENTS[0] | {"replies": listing(COMMENTS[1:])}
    contents = {
        "thread.json": json.dumps(
            [listing([{"title": "Tips", "subreddit": "geoguessr"}]), listing([nested])], indent=1
        ).encode(),
        "dump.ndjson": lines,
        "dump.zst": stream.compress(lines) + stream.flush(),
    }
    (tmp_path / form).write_bytes(contents[form])
    report = geoclue.import_clues(f"reddit:{tmp_path / form}", options={"subreddit": "r/GeoGuessr"})
    [clue] = library.load("reddit").clues
    assert (clue.text, clue.origin) == (
        TIP,
        "https://www.reddit.com/r/geoguessr/comments/abc/tips/def/",
    )
    reasons = [
        "a near-duplicate",
        "low score",
        "by a bot",
        "another subreddit",
        "describes nothing visible",
    ]
    assert [report.skipped[reason] for reason in reasons] == [1] * 5
    assert report.skipped["a question"] == report.skipped["deleted"] == 2
    stored = library.path_of("reddit").read_text()
    assert "someone" not in stored and "helper_name" not in stored


def test_an_account_export_keeps_neither_address_nor_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        link = "https://www.reddit.com/user/my_name/comments/abc/tips/def/"
        archive.writestr(
            "comments.csv",
            f"id,permalink,ip,subreddit,body\ndef,{link},192.0.2.7,u_my_name,{TIP}\n",
        )
    assert geoclue.import_clues(f"reddit:{tmp_path / 'export.zip'}").added == 1
    stored = library.path_of("reddit").read_text()
    assert "comments/abc" in stored and "192.0.2.7" not in stored and "my_name" not in stored


def test_real_reddit_chatter_is_read_and_gives_no_clues(data):
    paths = list((data / "clues" / "reddit-sample").glob("*.json"))
    assert len(paths) == 3
    for path in paths:
        with pytest.raises(geoclue.DataError, match=r"holds no clues \("):
            geoclue.import_clues(f"reddit:{path}")


def test_a_limit_stops_the_reading_and_a_second_import_adds_nothing(tmp_path):
    dump = tmp_path / "dump.jsonl"
    dump.write_text("\n".join(json.dumps(comment(f"Peru has {n} signs.")) for n in range(50)))
    first, second = (geoclue.import_clues(f"reddit:{dump}", limit=10) for _ in range(2))
    assert (first.added, first.reached_limit, second.added, second.total) == (10, True, 0, 10)


def test_the_entity_filter_drops_what_only_a_heading_places(tmp_path):
    (tmp_path / "guide.md").write_text(f"# Sweden\n{BARNS} Swedish signs are blue.")
    report = geoclue.import_clues(str(tmp_path / "guide.md"), entity_model="dslim/bert-base-NER")
    assert (report.added, report.skipped) == (1, {"no place found by the entity model": 1})


def test_import_list_search_and_remove(cli, tmp_path):
    guide = tmp_path / "guide.md"
    guide.write_text(f"Hello there everyone.\n{GUIDES['md']}")
    first = cli("clues", "import", guide, "--name", "Mine").words
    assert "Kept 2 new clues" in first and "1 left out: names no place" in first
    assert (
        "Kept 0 new clues; mine now has 2"
        in cli("clues", "import", "guidebook", guide, "--name", "mine").words
    )
    assert "mine 2 2" in cli("clues", "list").words
    found = cli("clues", "search", "sweden", "barns").out
    assert BARNS in found and "guide (model-written)" in found and LINES not in found
    assert cli("clues", "remove", "mine").code == 0 and library.names() == []
    assert (
        cli("clues", "remove", "guide").code
        == cli("clues", "import", guide, "--name", "../up").code
        == 2
    )


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("gone.md", None, "No such file"),
        ("none.md", b"Nothing about a place.", "names no place: 1"),
        ("cut.json", b'["Sweden has', "not valid JSON"),
        ("old.txt", "Malmö has trams.".encode("cp1252"), "not UTF-8"),
        ("typo.csv", b"text,country\nBarns are red.,Swedn", "line 2"),
        ("guide.pdf", b"%PDF", "must end in"),
    ],
)
def test_a_bad_source_names_the_cause_and_changes_nothing(cli, tmp_path, name, content, said):
    (tmp_path / "good.md").write_text(GUIDES["md"])
    geoclue.import_clues(str(tmp_path / "good.md"))
    before = library.path_of("guidebook").read_bytes()
    if content:
        (tmp_path / name).write_bytes(content)
    run = cli("clues", "import", tmp_path / name)
    assert run.code == 1 and said in run.err and library.path_of("guidebook").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Tip,Country name\nSigns are yellow unlike those in Norway.,Sweden"),
        ("a.csv", "Tip,ISO code\nSigns are yellow unlike those in Norway.,SE"),
        ("a.json", '[{"tip": "Signs are yellow unlike in Norway.", "Country Name": "Sweden"}]'),
    ],
)
def test_a_guides_countries_are_read_under_their_usual_headers(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    clue_set = open_clues(str(tmp_path / name))
    assert (clue_set.name, [clue.countries for clue in clue_set.clues]) == (name, [["SE"]])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Tip,Land\nBollards look like Polish ones.,Czechia"),
        ("a.json", '[{"tip": "Bollards look like Polish ones.", "Land": "Czechia"}]'),
    ],
)
def test_countries_under_another_header_are_named(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(geoclue.DataError, match="'Land'"):
        open_clues(str(tmp_path / name))


@pytest.mark.parametrize("damage", [("{", "["), ('"SE"', '"??"'), (f'"{BARNS}"', "7")])
def test_a_damaged_set_costs_only_itself(cli, tmp_path, palace, damage):
    (guide := tmp_path / "guide.md").write_text(GUIDES["md"])
    for name in ("broken", "whole"):
        geoclue.import_clues(str(guide), name=name)
    path = library.path_of("broken")
    path.write_text(path.read_text().replace(*damage, 1))
    listed, found = cli("clues", "list"), cli("clues", "search", "barns", "painted")
    assert listed.code == 0 and "broken unreadable whole 2 2" in listed.words
    assert "clues remove broken" in listed.err and found.code == 0 and BARNS in found.out
    assert cli("predict", palace, "--clues", "broken").code == 1
