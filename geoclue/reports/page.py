"""Fills the templates in pages/. Every value is escaped, and a page may load nothing."""

import base64
import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import jinja2
from markupsafe import Markup

from geoclue import __version__, storage
from geoclue.reports import maps
from geoclue.reports.layout import percent, plain

_FOLDER = Path(__file__).with_name("pages")


def render(template: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(template).render(**values))


def save(path: Path, template: str, **values: Any) -> None:
    """An existing file is replaced only by a whole page."""
    with (
        storage.replacing(path, is_result=True) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        file.writelines(_page(template, values))


def _page(template: str, values: dict[str, Any]) -> Iterator[str]:
    script = "".join((_FOLDER / name).read_text("utf-8") for name in ("map.js", "gallery.js"))
    return (
        _environment()
        .get_template(template)
        .generate(
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            style=Markup((_FOLDER / "style.css").read_text("utf-8")),
            version=__version__,
            date=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
            **values,
        )
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Marks that reorder text work in a browser too, and a file's name may not be Unicode.
        finalize=lambda v: plain(v) if isinstance(v, str) and not isinstance(v, Markup) else v,
    )
    environment.filters |= {"percent": percent, "thousands": "{:,}".format}
    # A page is handed on, and folders would tell its readers about the author's machine.
    environment.filters["file_name"] = lambda path: PurePath(path).name
    environment.globals["outlines"] = maps.outlines
    return environment
