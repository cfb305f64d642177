"""The G³ paper's guidebook.json, or a user's own guide as HTML, Markdown, text, CSV or JSON."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from geoclue import (
    COUNTRY_HEADERS,
    ClueRequest,
    DataError,
    HubFiles,
    Passage,
    find_places,
    read_table,
    read_text,
    unread_columns,
)
from geoclue_clues import markup

_G3_FILE = "dataset/guidebook.json"
G3 = HubFiles(
    "g-luo/geolocation-via-guidebook-grounding",
    required=(_G3_FILE,),
    licence="tagged Apache-2.0; the sentences are a blogger's",
)
_COLUMNS = {
    "text": ("text", "clue", "tip", "sentence", "description"),
    "countries": COUNTRY_HEADERS,
    "origin": ("source", "origin", "url", "link"),
}
_RUN_ON = range(1122, 1167)
_BULLET = re.compile(r"(?:[-*•–]|\d+[.)])\s+")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*$")
_HEADING_WORDS, _WRAPPED_FROM = 4, 60


def read(request: ClueRequest) -> Iterator[Passage]:
    is_hub = request.location in (None, G3.repo)
    path = G3.fetch() / _G3_FILE if is_hub else Path(str(request.location)).expanduser()
    if path.is_dir():
        files = [f for f in sorted(path.rglob("[!.]*")) if f.suffix.lower() in _READERS]
    elif path.suffix.lower() in _READERS:
        files = [path]
    else:
        raise DataError(f"{path}: a guide's name must end in one of {', '.join(_READERS)}.")
    for file in files:
        yield from _READERS[file.suffix.lower()](file)


def _from_blocks(
    split: Callable[[str], Iterable[markup.Block]],
) -> Callable[[Path], Iterator[Passage]]:
    return lambda path: (
        Passage(text, path.name, heading) for text, heading in split(read_text(path))
    )


def _text_blocks(text: str) -> Iterator[markup.Block]:
    """A tip a line or wrapped paragraphs; a short line that is no sentence is a heading."""
    heading, block = None, ""
    lines = [line.strip() for line in text.split("\n")]
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        is_open = bool(line) and not _SENTENCE_END.search(line)
        runs_on = following[:1].islower() or len(line) >= _WRAPPED_FROM
        is_short = len(line.split()) <= _HEADING_WORDS and not _BULLET.match(line)
        if is_short and is_open and not block and not runs_on:
            heading = line.strip("#=-: ") or heading  # A rule of dashes is no new heading.
            continue
        block = f"{block} {_BULLET.sub('', line, 1) if _BULLET.match(line) else line}".strip()
        if block and not (is_open and runs_on and following and not _BULLET.match(following)):
            yield block, heading
            block = ""


def _from_csv(path: Path) -> Iterator[Passage]:
    rows = read_table(path, _COLUMNS, needed="text")
    is_stated = any(row.cells["countries"] for row in rows)
    if not is_stated and (found := unread_columns(rows, _names_a_country)):
        raise DataError(
            f"In {path}, the column {found[0]!r} seems to hold countries. Head it country, or "
            "remove it."
        )
    for row in rows:
        origin = row.cells["origin"] or f"{path.name}, line {row.line}"
        yield Passage(row.cells["text"], origin, countries=_split(row.cells["countries"]))


def _from_json(path: Path) -> Iterator[Passage]:
    try:
        yield from _json_passages(json.loads(read_text(path)), path.name, None)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not valid JSON: {error}.") from error


def _json_passages(value: Any, origin: str, heading: str | None) -> Iterator[Passage]:
    """Strings and objects with a text, in lists or under keys that serve as headings."""
    if isinstance(value, str):
        yield Passage(value, origin, heading)
    elif isinstance(value, list):
        for item in value:
            yield from _json_passages(item, origin, heading)
    elif isinstance(value, dict):
        fields = {re.sub(r"[\s-]+", "_", key.lower()): item for key, item in value.items()}
        text, countries, source = (
            next((fields[name] for name in names if name in fields), None)
            for names in _COLUMNS.values()
        )
        if "geoparsed" in fields and isinstance(text, str):
            yield Passage(text, f"{origin}, clue {fields.get('clue_id')}", _g3_section(fields))
        elif isinstance(text, str):
            others = {k: v for k, v in value.items() if v is not text and v is not source}
            unread = [k for k, v in others.items() if isinstance(v, str) and _names_a_country(v)]
            if unread and not countries:
                raise DataError(f"In {origin}, {unread[0]!r} holds a country. Name it country.")
            listed = (
                tuple(map(str, countries)) if isinstance(countries, list) else _split(countries)
            )
            yield Passage(text, str(source or origin), heading, listed)
        else:
            above = [heading, countries if isinstance(countries, str) else None]
            for key, item in value.items():
                if item is not countries:
                    title = " > ".join(filter(None, [*above, _name_for(key)]))
                    yield from _json_passages(item, origin, title)


def _g3_section(clue: dict[str, Any]) -> str | None:
    """A label with no span is the section that the sentence stood in."""
    codes = [label["ISO3"] for label in clue["geoparsed"] if not label["end"]]
    # In the released file, the US Virgin Islands' label runs on over clues about Europe.
    if clue.get("clue_id", 0) in _RUN_ON:
        codes = [code for code in codes if code != "VIR"]
    return ", ".join(map(_name_for, codes)) or None


def _name_for(key: str) -> str:
    """Headings are read as English, in which "SE" and "SWE" name nothing."""
    found = find_places(key) if key.isupper() and len(key) <= 3 else []
    return found[0].name if found and found[0].level == "country" else key


def _names_a_country(cell: str) -> bool:
    """In small letters, "no", "it" and "de" are more often words or languages."""
    names = [name for name in _split(cell) if len(name) > 3 or name.isupper()]
    return any(named.level == "country" for name in names for named in find_places(name)[:1])


def _split(countries: Any) -> tuple[str, ...]:
    text = str(countries or "").strip()
    if any(named.level == "country" for named in find_places(text)):  # "Korea, Republic of"
        return (text,)
    return tuple(name.strip() for name in re.split(r"[,;|/]", text) if name.strip())


_READERS: dict[str, Callable[[Path], Iterator[Passage]]] = {
    ".html": _from_blocks(markup.html_blocks),
    ".htm": _from_blocks(markup.html_blocks),
    ".md": _from_blocks(markup.markdown_blocks),
    ".markdown": _from_blocks(markup.markdown_blocks),
    ".txt": _from_blocks(_text_blocks),
    ".csv": _from_csv,
    ".tsv": _from_csv,
    ".json": _from_json,
}
