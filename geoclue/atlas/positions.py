"""The coordinates in a table's rows, and the ways in which whole columns of them go wrong."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from geoclue.atlas.borders import countries_at
from geoclue.atlas.coordinates import read_degrees, read_position
from geoclue.atlas.places import Position, load_atlas
from geoclue.errors import DataError, PriorError
from geoclue.tables import Row, RowError, unread_columns

COLUMNS = {
    "latitude": ("lat", "latitude", "gpslatitude", "decimallatitude", "y", "point_y", "ycoord"),
    "longitude": (
        "lon", "lng", "long", "longitude", "gpslongitude", "decimallongitude", "x", "point_x",
        "xcoord",
    ),
    "point": (
        "wkt", "geometry", "geom", "the_geom", "wkt_geom", "gpsposition", "gpscoordinates",
        "position", "coordinates", "coords", "gps", "latlon", "latlng", "lat_lon", "lat_lng",
    ),
}  # fmt: skip
_POINT = re.compile(r"(?i)(?:SRID=4326;)?(?:multi)?point ?z?m? ?\(+ ?(\S+) +([^\s)]+)[^,)]*\)+")
_DEGREES = re.compile(r"(?<![\d.])(?:1[0-7]\d|\d?\d)(?:[.,]\d{2,}| ?°| deg)")
_HEADER = re.compile(
    r"(?i)(?<![a-z])(lat|lon|lng|gps|utm|mgrs)(?![a-z])|itude|coord|easting|northing|lat.?l"
)
_BORDER_KM = 150  # A spot this near to a place of its country does not contradict it.
_SAMPLE = 200


def position_of(row: Row) -> Position | None:
    if not row.cells["latitude"] and (point := row.cells["point"]):
        if not (found := _POINT.fullmatch(point)):
            return _typed(row, point)
        row = replace(row, cells={"longitude": found[1], "latitude": found[2]})
    lat, lon = _degrees(row, "latitude"), _degrees(row, "longitude")
    if lat is None and lon is None:
        return None
    if lat is None or lon is None:
        raise row.error("it has only one of latitude and longitude.")
    if abs(lat) > 90 or abs(lon) > 180:
        swapped = " Are the two columns swapped?" if abs(lon) <= 90 and abs(lat) <= 180 else ""
        raise row.error(f"latitude {lat:g}, longitude {lon:g} is out of range.{swapped}")
    return lat, lon


def _degrees(row: Row, column: str) -> float | None:
    if not (cell := row.cells[column]):
        return None
    try:
        degrees = read_degrees(cell, "NS" if column == "latitude" else "EW")
    except PriorError as error:
        raise row.error(f"in the {column} column, {error}") from error
    if degrees is None:
        raise row.error(f"the {column} {cell!r} is not a number of degrees.")
    return degrees


def _typed(row: Row, cell: str) -> Position:
    try:
        position = read_position(cell)
    except PriorError as error:
        raise row.error(str(error)) from error
    if position is None:
        raise row.error(f"{cell[:30]!r} is not a position, as in 59.33, 18.07.")
    return position


def refuse_unread(rows: Sequence[Row]) -> None:
    """For a table whose coordinates would otherwise be passed over."""
    if any(row.cells[name] for row in rows for name in COLUMNS):
        return
    numbers = unread_columns(rows, lambda cell: re.search(r"\d", cell))
    degrees = unread_columns(rows, _DEGREES.search)
    found = (
        [header for header in numbers if _HEADER.search(header)]
        or unread_columns(rows, lambda cell: len(_DEGREES.findall(cell)) > 1)
        or degrees * (len(degrees) > 1)
    )
    if found:
        raise DataError(
            f"In {rows[0].path}, {' and '.join(map(repr, found))} may hold coordinates. Put them "
            "in columns headed lat and lon, or in one headed position, or remove them."
        )


def refuse_misread(rows: Sequence[Row]) -> None:
    """If the columns are swapped or lack their signs, the rows in range are wrong too."""
    if sides := unread_columns(rows, lambda cell: cell.upper() in ("N", "S", "E", "W")):
        for row in rows[:_SAMPLE]:
            letters = {row.unread[header].upper() for header in sides}
            for letter, column in (("S", "latitude"), ("W", "longitude")):
                if (
                    len(sides) > 1
                    and letter in letters
                    and row.cells[column][:1].isdigit()
                    and row.cells[column][-1:].upper() != letter
                ):
                    raise DataError(
                        f"In {row.path}, the hemispheres stand in columns of their own "
                        f"({', '.join(sides)}). Write south and west with a minus sign."
                    )
    numbers = []
    for row in rows:
        with suppress(RowError):
            numbers.append((row, _degrees(row, "latitude") or 0, _degrees(row, "longitude") or 0))
    if all(abs(lon) <= 90 for _, _, lon in numbers):
        beyond = [row for row, lat, _ in numbers if 90 < abs(lat) <= 180]
        if len(beyond) > len(rows) / 100:
            position_of(beyond[0])


def refuse_contradicted(rows: Sequence[tuple[Row, Position, str | None]]) -> None:
    """Swapped coordinates often stay in range, but then lie at sea or outside their country."""
    sample = rows[:: 1 + len(rows) // _SAMPLE]
    if not sample:
        return
    codes, path = [code for _, _, code in sample], sample[0][0].path
    lat, lon = np.array([position for _, position, _ in sample]).T
    fits = _fit(list(zip(lat, lon, strict=True)), codes)
    # A few spots at sea may be islands, which a stated country would settle.
    if np.mean(fits) >= 0.6 or (len(sample) < 5 and not all(codes)):
        return
    if np.mean(_fit(list(zip(lon, lat, strict=True)), codes)) > 0.9:
        raise DataError(
            f"In {path}, latitude and longitude seem to be swapped: as they stand, the rows lie at "
            "sea or outside their country, and the other way round they do not."
        )
    if all(codes) and not any(fits) and len(sample) > 2:
        raise DataError(f"In {path}, the country column contradicts the coordinates of every row.")


def slip_in(position: Position, country: str, found: str) -> str | None:
    """What a typist got wrong, for a position that was `found` far outside its stated country."""
    lat, lon = position
    if found == country or _fit([position], [country])[0]:
        return None
    slips = {
        "latitude and longitude seem to be swapped": (lon, lat),
        "the latitude seems to have the wrong sign": (-lat, lon),
        "the longitude seems to have the wrong sign": (lat, -lon),
        "both signs seem to be wrong": (-lat, -lon),
    }
    for slip, code in zip(slips, _countries(list(slips.values())), strict=True):
        if code == country:
            name = load_atlas().country_by_code(country).name
            return f"{lat:g}, {lon:g} is not in {name}; {slip}"
    return None


def _countries(positions: Sequence[Position]) -> list[str]:
    lat, lon = np.array(positions).T
    return countries_at(lat, lon, or_nearest=False)


def _fit(positions: Sequence[Position], countries: Sequence[str | None]) -> list[bool]:
    """Whether each lies in or beside its country, or on land if it has none."""
    atlas, fits = load_atlas(), []
    for position, country, code in zip(positions, countries, _countries(positions), strict=True):
        if country is None or code == country or abs(position[0]) > 90:
            fits.append(bool(code))
        else:
            km = atlas.km_from(*position)[atlas.in_countries([country])]
            fits.append(bool(km.min() < _BORDER_KM))
    return fits
