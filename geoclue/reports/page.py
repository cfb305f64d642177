"""Fills the templates in pages/. Every value is escaped, and a page may load nothing."""

import base64
import gzip
import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import jinja2
from markupsafe import Markup

from geoclue import __version__, storage
from geoclue.errors import ModelError
from geoclue.reports import maps, words
from geoclue.reports.layout import percent, plain

_FOLDER = Path(__file__).with_name("pages")


def render(template: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(template).render(**values))


def macros(template: str, **values: Any) -> Any:
    """Each gives markup when it is called."""
    return _environment().get_template(template).make_module(values)


def save(path: Path, pieces: Iterable[str]) -> None:
    """An existing file is replaced only by a whole page."""
    with (
        storage.replacing(path, is_result=True) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        file.writelines(pieces)


def whole(template: str, scripts: Sequence[str], **values: Any) -> Iterator[str]:
    """A page with these of the scripts in pages/. Any script comes with the map."""
    script, style, world = "", (_FOLDER / "style.css").read_text("utf-8"), ""
    if scripts:
        leaflet, leaflet_style, world = _map_files()
        own = ((_FOLDER / f"{name}.js").read_text("utf-8") for name in scripts)
        script, style = (
            "\n".join([leaflet, '(() => {"use strict";', *own, "})();"]),
            leaflet_style + style,
        )
    return (
        _environment()
        .get_template(template)
        .generate(
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            style=Markup(style),
            world=Markup(world),
            version=__version__,
            date=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
            **values,
        )
    )


def _map_files() -> tuple[str, str, str]:
    try:
        script, style, world = (
            (maps.FOLDER / f"{name}.gz").read_bytes()
            for name in ("leaflet.js", "leaflet.css", "world.json")
        )
        script, style, _ = map(gzip.decompress, (script, style, world))
    except (OSError, EOFError, zlib.error) as error:
        raise ModelError(f"The map in {maps.FOLDER} is damaged; install geoclue again.") from error
    return script.decode(), style.decode(), base64.b64encode(world).decode()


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
    environment.globals["words"] = words
    return environment
