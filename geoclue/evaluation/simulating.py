"""Simulated users, who know part of the truth and type it as priors."""

from collections.abc import Sequence

from geoclue.atlas.places import load_atlas
from geoclue.errors import UsageError
from geoclue.evaluation.datasets import Labelled

GIVEN = {"continent": "the true continent", "country": "the true country"}


def priors_for(kind: str | None, photos: Sequence[Labelled]) -> list[tuple[str, ...]]:
    """What the user would type for each photo."""
    if kind is None:
        return [()] * len(photos)
    if kind not in GIVEN:
        raise UsageError(f"There is no simulated user {kind!r}; there are {', '.join(GIVEN)}.")
    return [(photo.country if kind == "country" else _continent(photo),) for photo in photos]


def _continent(photo: Labelled) -> str:
    atlas = load_atlas()
    if photo.position is None:
        return atlas.countries[atlas.country_number[photo.country]].continent
    return atlas.continents[int(atlas.continent[atlas.nearest(*photo.position, photo.country)])]
