"""What lines of writing say about where they stand."""

from collections.abc import Sequence

from geoclue import Atlas, Evidence, Line, Photo, Source
from geoclue_text import codes, place_names, wording
from geoclue_text.passages import passages_of


class Signs(Source):
    revision = "1"

    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas

    def read(self, photo: Photo) -> list[Evidence]:
        return evidence_of([one for one in photo.writing if not one.may_be_overlay], self._atlas)


def evidence_of(lines: Sequence[Line], atlas: Atlas) -> list[Evidence]:
    """One piece for each kind that is found."""
    if not lines:
        return []
    passages = passages_of(lines)
    found = (
        wording.of_script(lines, atlas),
        wording.of_language(passages, atlas),
        codes.of_codes(lines, atlas),
        place_names.of_names(passages, atlas),
    )
    return [one for one in found if one]
