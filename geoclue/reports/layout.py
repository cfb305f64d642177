"""Small pieces of terminal layout. Colour codes are stripped on the way out when not wanted."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

from typer import style

WIDTH = 80
# Control codes, the marks that reorder text, and the bytes of a file name that is not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Text from a user or a file, with whatever a terminal would act on spelt out."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def heading(text: str) -> str:
    return style(plain(text), bold=True)


def wrapped(text: str, lead: str = "", colour: str | None = None) -> str:
    """A paragraph that starts with `lead` and hangs under it. Links are never broken."""
    lines = textwrap.wrap(
        plain(text), WIDTH - len(lead), break_long_words=False, break_on_hyphens=False
    )
    body = f"\n{' ' * len(lead)}".join(lines)
    return lead + (style(body, fg=colour) if colour else body)


def percent(probability: float) -> str:
    """Never 0% or 100%: the model cannot be that sure."""
    return (
        "<1%" if probability <= 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"
    )


def bar(probability: float, width: int = 24) -> str:
    filled = round(probability * width)
    return style("█" * filled, fg="cyan") + style("·" * (width - filled), dim=True)


def padded(text: str, width: int) -> str:
    text = plain(text)
    cells = sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )
    return text + " " * (width - cells)


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Aligned cells, the first row as headings."""
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(padded, row, widths, strict=True)).rstrip() for row in rows]
    return "\n".join([heading(lines[0]), *lines[1:]])
