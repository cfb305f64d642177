"""A circle around a town or a position."""

import re

from geoclue import Prior, PriorContext, PriorError, as_town, load_atlas, require_places
from geoclue_priors.weighing import area_around

_DEFAULT_KM = 50
_KM_IN = {"km": 1, "mi": 1.609344, "mile": 1.609344, "miles": 1.609344, "m": 0.001}
_RADIUS = re.compile(rf"(.*?)[,;\s]+(-?\d+(?:\.\d+)?)\s*({'|'.join(_KM_IN)})", re.IGNORECASE)
_DEGREES = r"([-+−]?\d+(?:\.\d+)?)\s*°?\s*"
_POSITION = re.compile(rf"{_DEGREES}([NS])?\s*[,;\s]\s*{_DEGREES}([EW])?", re.IGNORECASE)
_FORMS = "Write near:Malmö,100km or near:59.33,18.07,50mi, with decimal points and a unit."


def read(value: str, context: PriorContext) -> Prior:
    centre, km = value, float(_DEFAULT_KM)
    if match := _RADIUS.fullmatch(value):
        centre, km = match[1].strip(), float(match[2]) * _KM_IN[match[3].lower()]
        if km <= 0:
            raise PriorError(f"In near:{value}, the radius must be above 0.")
    spot, name = _centre(centre, value)
    inside = context.atlas.km_from(*spot) <= km
    return area_around(context.atlas, inside, spot, f"within {round(km, 2):,g} km of {name}")


def _centre(text: str, value: str) -> tuple[tuple[float, float], str]:
    if match := _POSITION.fullmatch(text):
        lat, lon = _signed(match[1], match[2], value), _signed(match[3], match[4], value)
        if abs(lat) > 90 or abs(lon) > 180:
            raise PriorError(
                f"In near:{value}, the position is out of range; latitude comes first."
            )
        return (lat, lon), f"latitude {lat}, longitude {lon}"
    if re.search(r",\s*[-+]?\d", text) or not any(map(str.isalpha, text)):
        raise PriorError(f"near:{value} is ambiguous. {_FORMS}")
    found = require_places(text)
    town = as_town(found) or next((named for named in found if named.level == "place"), None)
    if town is None or found[0].level == "group":
        raise PriorError(f"{found[0].full_name} is an area, and near: needs a town or a position.")
    atlas = load_atlas()
    if found[0].level == "country" and town.country != found[0].country:
        raise PriorError(f"{found[0].name} is a country, and near: needs a town or a position.")
    return (float(atlas.lat[town.number]), float(atlas.lon[town.number])), town.full_name


def _signed(number: str, side: str | None, value: str) -> float:
    """In "-33.85 S", the sign and the letter say the same thing twice."""
    degrees, side = float(number.replace("−", "-")), (side or "").upper()
    is_negative = side in ("S", "W")
    if side and number[0] in "+-−" and (number[0] != "+") != is_negative:
        raise PriorError(f"In near:{value}, the sign of {number} contradicts {side}; drop one.")
    return -abs(degrees) if is_negative else degrees
