"""Finds clues by their words, cue type and country."""

from collections.abc import Iterator, Sequence
from itertools import chain

from geoclue import progress
from geoclue.atlas.spelling import fold
from geoclue.clues import facts
from geoclue.clues.clue import Clue, ClueSet
from geoclue.clues.importing import open_available, open_clues
from geoclue.clues.mentions import find_mentions
from geoclue.errors import Failure


def search_clues(
    query: str, sources: Sequence[str] | None = None
) -> Iterator[tuple[ClueSet, Clue]]:
    """A country in the query matches the clues about it, whether or not they spell its name."""
    named = [mention for mention in find_mentions(query) if mention.kind in ("name", "group")]
    countries = {code for mention in named for code in mention.countries}
    for mention in reversed(named):
        query = query[: mention.start] + query[mention.end :]
    words = [word.removesuffix("s") for word in fold(query).split()]
    for clue_set in map(open_clues, sources) if sources else open_available():
        if isinstance(clue_set, Failure):
            progress.notice(clue_set.error)
            continue
        things = facts.as_clues(countries) if clue_set.label == facts.GUIDE.label else ()
        for clue in chain(clue_set.clues, things):
            if not countries or countries & set(clue.countries):
                text = f" {fold(clue.text)} {clue.cue}"
                if all(f" {word}" in text for word in words):
                    yield clue_set, clue
