"""The source of evidence that reads signs. The priors `sign:` and `see:` share its knowledge."""

from typing import TYPE_CHECKING

from geoclue import EvidenceSpec, hookimpl

if TYPE_CHECKING:
    from geoclue import EvidenceContext, Source

GEOCLUE_CONTRACT = 1


@hookimpl
def register_evidence() -> list[EvidenceSpec]:
    summary = "Signs in the scene: their script, language, dialling codes and place names"
    return [
        EvidenceSpec(
            "text",
            summary,
            "see NOTICE",
            _open,
            is_default=True,
            reads_writing=True,
            is_occasional=True,
            details=_scripts,
        )
    ]


def _open(_: str, context: EvidenceContext) -> Source:
    from geoclue_text.source import Signs

    return Signs(context.atlas)


def _scripts() -> str:
    from geoclue import readable_scripts

    read, unread = readable_scripts()
    words = f"Reads here: {', '.join(read)}."
    if unread:
        words += f" Only names, without Tesseract and its pack for the script: {', '.join(unread)}."
    return words
