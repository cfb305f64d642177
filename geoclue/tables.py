"""Reads text files and tables as people and their spreadsheets save them."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from geoclue.errors import DataError

LATITUDE = ("lat", "latitude")
LONGITUDE = ("lon", "lng", "long", "longitude")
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

    def error(self, problem: str) -> RowError:
        return RowError(f"{self.path}, line {self.line}", problem)

    def number(self, column: str) -> float | None:
        if not (cell := self.cells[column]):
            return None
        plain = cell.replace(",", ".").replace("−", "-").removesuffix("°")
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", plain):
            raise self.error(f"the {column} {cell!r} is not a decimal number.")
        return float(plain)

    def position(self) -> tuple[float, float] | None:
        """From the columns that the caller named `latitude` and `longitude`."""
        lat, lon = self.number("latitude"), self.number("longitude")
        if lat is None and lon is None:
            return None
        if lat is None or lon is None:
            raise self.error("it has only one of latitude and longitude.")
        if abs(lat) > 90 or abs(lon) > 180:
            swapped = " Are the two columns swapped?" if abs(lon) <= 90 and abs(lat) <= 180 else ""
            raise self.error(f"latitude {lat:g}, longitude {lon:g} is out of range.{swapped}")
        return lat, lon


def refuse_swapped(rows: Sequence[Row]) -> None:
    """If the columns are swapped, the rows that happen to stay in range are wrong too."""
    positions = []
    for row in rows:
        with suppress(RowError):
            positions.append((row, row.number("latitude") or 0, row.number("longitude") or 0))
    if all(abs(lon) <= 90 for _, _, lon in positions):
        beyond = [row for row, lat, _ in positions if 90 < abs(lat) <= 180]
        if len(beyond) > len(rows) / 100:
            beyond[0].position()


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
    rows = []
    try:
        header = [_plain(cell) for cell in next(reader)]
        where = {
            column: next((header.index(name) for name in names if name in header), None)
            for column, names in columns.items()
        }
        width = max(index for index, name in enumerate(header) if name) + 1
        for cells in reader:
            cells = [cell.strip() for cell in cells] + [""] * len(header)
            if not any(cells) or [_plain(cell) for cell in cells[: len(header)]] == header:
                continue
            if _plain(next(filter(None, cells))).rstrip(":") in _SUMMARY_ROWS:
                continue
            picked = {name: "" if at is None else cells[at] for name, at in where.items()}
            rows.append(Row(path, start + reader.line_num, picked))
            if any(cells[width:]):
                raise rows[-1].error(f"more cells than headers; quote any {delimiter!r} in a cell.")
    except csv.Error as error:
        raise DataError(f"{path}, line {start + reader.line_num}: {error}.") from error
    return rows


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
