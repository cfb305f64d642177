from geoclue import Locator, registry
from geoclue.clues import books
from geoclue.encoding.devices import Embedder


def test_the_guide_explains_an_answer_with_no_set_up(cli, locator, palace):
    clues = locator.predict(palace).clues
    assert clues and {clue.source for clue in clues} == {"guide (model-written)"}
    assert clues[0].favours == "CN" and clues[0].cue == "architecture"
    assert "[guide (model-written)]" in cli("predict", palace).words


def test_a_close_up_gets_no_roadside_clues(locator, flower):
    assert locator.predict(flower, priors=["Sweden"]).clues == []


def test_a_clue_is_chosen_for_what_it_describes_and_only_illustrates(
    cli, tmp_path, locator, palace
):
    guide = tmp_path / "guide.txt"
    guide.write_text(
        "Beijing in China has Chinese bollards with red reflectors.\n"
        "Tiered pagoda towers with tiled roofs stand on wooded hills above lakes in China.\x1b[2J\n"
    )
    answer = Locator(clues=[str(guide)]).predict(palace)
    assert [clue.text[:13] for clue in answer.clues] == ["Tiered pagoda"]
    assert answer.calibrated and answer.countries == locator.predict(palace).countries
    run = cli("predict", palace, "--clues", guide)
    assert "only illustrate" in run.words and "\x1b" not in run.out


def test_hiding_clues_changes_nothing_else(locator, palace):
    hidden, shown = Locator(clues=["none"]).predict(palace), locator.predict(palace)
    assert hidden.to_record() == shown.to_record() | {"clues": [], "look_for": []}


def test_the_shipped_guide_is_what_the_pipeline_makes_of_its_files(monkeypatch):
    fresh = books.open_clues("guide")
    monkeypatch.setattr(books, "open_clues", None)  # The shipped file must be found current.
    shipped = books.open_book("guide", Embedder(registry.load_encoder("siglip2"), "cpu"))
    assert shipped.clue_set == fresh
