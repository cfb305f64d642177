"""The source of evidence that learns from a user's own photos with known positions."""

from typing import TYPE_CHECKING

from geoclue import EvidenceSpec, hookimpl

if TYPE_CHECKING:
    from geoclue import EvidenceContext, Source

GEOCLUE_CONTRACT = 1


@hookimpl
def register_evidence() -> list[EvidenceSpec]:
    summary = (
        "Your own photos with known positions, for those that look alike or were taken soon after"
    )
    return [EvidenceSpec("album", summary, "MIT", _open, argument="FOLDER", is_occasional=True)]


def _open(folder: str, context: EvidenceContext) -> Source | None:
    from geoclue_album.index import open_index
    from geoclue_album.source import Album

    index = open_index(folder, context)
    return Album(index, context) if len(index.rows) else None
