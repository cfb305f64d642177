"""The clue sources that come with geoclue."""

from collections.abc import Callable, Iterable
from importlib import import_module

from geoclue import ClueRequest, ClueSourceSpec, Passage, hookimpl
from geoclue_clues import built_in

GEOCLUE_CONTRACT = 1


@hookimpl
def register_clue_sources() -> list[ClueSourceSpec]:
    return [
        ClueSourceSpec(
            "guide",
            "The built-in guide, model-written",
            "MIT",
            built_in.read,
            model_written=True,
            revision=built_in.revision,
        ),
        ClueSourceSpec(
            "guidebook",
            "The G³ guidebook, or your own guide as HTML, Markdown, text, CSV or JSON",
            "the text's own",
            _reader("guidebook"),
        ),
        ClueSourceSpec(
            "reddit",
            "Saved Reddit listings and threads, dumps and account exports",
            "the posts belong to their authors",
            _reader("reddit"),
            options=("subreddit", "min-score"),
            is_chatter=True,
        ),
    ]


def _reader(name: str) -> Callable[[ClueRequest], Iterable[Passage]]:
    """Imports the source's module only when it is used."""
    return lambda request: import_module(f"{__name__}.{name}").read(request)
