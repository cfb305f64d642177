"""Reads text files and tables as people and their spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from geoclue.errors import DataError

COUNTRY_HEADERS = (
    "country", "countries", "country_code", "country_name", "iso2", "iso3", "iso", "iso_code",
    "country_iso", "countrycode", "nation",
)  # fmt: skip
# Words that say nothing of what a column holds. "W" and "S" would, as they turn its sign.
_UNITS = set("deg degree degrees dec decimal dd in gps wgs wgs84 84 n e".split())
_SAMPLED_ROWS = 200
_HEADER_WITHIN_LINES = 20
_SUMMARY_ROWS = ("total", "totals", "grand_total", "sum", "average")  # A spreadsheet adds them.


class RowError(DataError):
    """One row cannot be used; the others may."""

    def __init__(self, where: str, problem: str) -> None:
        self.where, self.problem = where, problem.rstrip(".")
        super().__init__(f"{where}: {self.problem}{'' if problem.endswith('?') else '.'}")


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    """By the names that the caller chose; empty where the file has no such column."""
    unread: dict[str, str] = field(default_factory=dict)
    """In a table's first rows, the cells of the other columns, by their headers."""

    def error(self, problem: str) -> RowError:
        return RowError(f"{self.path}, line {self.line}", problem)


def unread_columns(rows: Sequence[Row], holds: Callable[[str], object]) -> list[str]:
    """The headers that the caller did not ask for, and most of whose cells pass this test."""
    sample, found = rows[:_SAMPLED_ROWS], []
    for header in sample[0].unread if sample else ():
        cells = [row.unread[header] for row in sample if row.unread[header]]
        if sum(bool(holds(cell)) for cell in cells) > len(cells) / 2:
            found.append(header)
    return found


def read_text(path: Path) -> str:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error
    if "\0" in text:
        raise DataError(f"{path} is not UTF-8 text; save it as UTF-8.")
    return text


def read_table(path: Path, columns: Mapping[str, Sequence[str]], needed: str) -> list[Row]:
    """The rows of a CSV file. `columns` lists each column's usual headers, the preferred first.

    The header is the first line that names the column `needed`, whatever stands above it.
    """
    lines = io.StringIO(read_text(path)).readlines()
    start, delimiter = _find_header(path, lines, columns[needed])
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    try:
        typed = [cell.strip() for cell in next(reader)]
        header = [_plain(cell) for cell in typed]
        where = {column: _find_column(header, names) for column, names in columns.items()}
        others = {at: typed[at] or f"column {at + 1}" for at in range(len(typed))}
        others = {at: name for at, name in others.items() if at not in where.values()}
        width = max(index for index, name in enumerate(header) if name) + 1
        for cells in reader:
            cells = [cell.strip() for cell in cells] + [""] * len(header)
            if not any(cells) or [_plain(cell) for cell in cells[: len(header)]] == header:
                continue
            if _plain(next(filter(None, cells))).rstrip(":") in _SUMMARY_ROWS:
                continue
            picked = {name: "" if at is None else cells[at] for name, at in where.items()}
            unread = others.items() if len(rows) < _SAMPLED_ROWS else ()
            rows.append(
                Row(path, start + reader.line_num, picked, {h: cells[n] for n, h in unread})
            )
            if any(cells[width:]):
                raise rows[-1].error(f"more cells than headers; quote any {delimiter!r} in a cell.")
    except csv.Error as error:
        raise DataError(f"{path}, line {start + reader.line_num}: {error}.") from error
    return rows


def _find_column(header: list[str], names: Sequence[str]) -> int | None:
    """By its exact name, or else without units, as in "Latitude (deg)"."""
    bare = ["_".join(w for w in re.findall(r"[^\W_]+", h) if w not in _UNITS) for h in header]
    return next((own.index(name) for own in (header, bare) for name in names if name in own), None)


def _find_header(path: Path, lines: list[str], names: Sequence[str]) -> tuple[int, str]:
    candidates = []
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        for delimiter in ",;\t|":
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            if any(_plain(cell) in names for cell in cells):
                candidates.append((sum(map(bool, cells)), number, delimiter))
    if not candidates:
        raise DataError(f"{path} needs a header line with a column named {' or '.join(names[:3])}.")
    # A title such as "Photo" can look like a header, but the real one has more cells.
    width, number, delimiter = max(candidates, key=lambda found: (found[0], -found[1]))
    return number, delimiter if width > 1 else "\x1f"  # In a list of one column, commas are text.


def _plain(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lower())
