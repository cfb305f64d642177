"""An atlas made of the user's own candidate places."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from geoclue import storage, tables
from geoclue.atlas import names, phrases, positions
from geoclue.atlas.borders import countries_at
from geoclue.atlas.places import Atlas, Kind, load_atlas
from geoclue.errors import DataError, PriorError

_COLUMNS = {
    "name": ("name", "city", "place", "town", "label", "location"),
    **positions.COLUMNS,
    "country": ("iso2", "country_code", "iso3", *tables.COUNTRY_HEADERS),
    "region": ("admin_name", "region", "state", "province", "state_province", "admin1"),
}


def read_places(path: Path) -> Atlas:
    """Each row becomes a place, with the region and terrain of the shipped place nearest to it."""
    rows = tables.read_table(path, _COLUMNS, needed="name")
    if not rows:
        raise DataError(f"{path} lists no places.")
    shipped = load_atlas()
    positions.refuse_unread(rows)
    positions.refuse_misread(rows)
    given = [(row, positions.position_of(row), _country(row)) for row in rows]
    positions.refuse_contradicted([(row, spot, code) for row, spot, code in given if spot])
    if not all(spot for _, spot, _ in given):
        _refuse_unread_areas(rows)
    lat, lon = np.array([spot or _look_up(row) for row, spot, _ in given]).T
    found = countries_at(lat, lon)
    for (row, spot, stated), code in zip(given, found, strict=True):
        if spot and stated and (slip := positions.slip_in(spot, stated, code)):
            raise row.error(slip)
    codes = np.array([stated or code for (_, _, stated), code in zip(given, found, strict=True)])
    nearest = np.zeros(len(rows), np.intp)
    for code in np.unique(codes):
        nearest[codes == code] = shipped.nearest_each(lat[codes == code], lon[codes == code], code)

    labels = [row.cells["name"] for row in rows]
    columns: dict[str, Any] = {name: column[nearest] for name, column in shipped.columns().items()}
    columns |= {"id": np.arange(len(rows)), "parent": np.arange(len(rows)), "lat": lat, "lon": lon}
    columns["kind"] = np.full(len(rows), Kind.TOWN, np.uint8)
    key = storage.fingerprint(shipped.key, labels, lat.tolist(), lon.tolist(), nearest.tolist())
    return replace(shipped, key=key, names=labels, **columns)


def _country(row: tables.Row) -> str | None:
    """The stated country. Lists have codes of their own (XW), so coordinates may settle it."""
    if not row.cells["name"]:
        raise row.error("the place has no name.")
    return phrases.country_in(row.cells["country"]) if row.cells["country"] else None


def _refuse_unread_areas(rows: list[tables.Row]) -> None:
    """A name is looked up with its region and country, or Paris, Texas would land in France."""

    def is_area(cell: str) -> bool:
        found = names.find_places(cell)[:3]
        return any(named.level == level for named in found for level in missing)

    missing = [level for level in ("country", "region") if not any(r.cells[level] for r in rows)]
    if found := tables.unread_columns(rows, is_area):
        raise DataError(
            f"In {rows[0].path}, the column {found[0]!r} seems to say where each place lies. Head "
            f"it {' or '.join(missing)}, or remove it."
        )


def _look_up(row: tables.Row) -> tuple[float, float]:
    atlas = load_atlas()
    given = ", ".join(filter(None, (row.cells[c] for c in ("name", "region", "country"))))
    try:
        found = phrases.read_places(given)
    except PriorError as error:
        raise row.error(str(error)) from error
    if not found:
        raise row.error(f"the atlas does not know {given!r}; give its latitude and longitude.")
    if position := (names.as_town(found) or found[0]).position:
        return position
    # An area stands at its most photographed place.
    number = int(np.argmax(np.where(found[0].covers(atlas), atlas.photos, -1)))
    return float(atlas.lat[number]), float(atlas.lon[number])
