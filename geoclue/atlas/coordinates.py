"""Positions as people type and paste them. A link is read, and never followed."""

import re
from urllib.parse import parse_qs, unquote_plus, urlsplit

from geoclue.atlas.places import Position
from geoclue.errors import PriorError

_MARKS = str.maketrans(
    {"−": "-", "–": "-", "，": ","}
    | dict.fromkeys("º˚", "°")
    | dict.fromkeys("′’‘´`", "'")
    | dict.fromkeys("″”“", '"')
)
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:E[-+]\d+)?"
_ONE = re.compile(
    rf"([NSEW])?\s*({_NUMBER})(?:[°:\s]+(\d+(?:\.\d+)?)(?:[':\s]+(\d+(?:\.\d+)?))?)?[°'\"\s]*([NSEW])?"
)
_LABELS = re.compile(r"\b(LAT|LON|LNG)[A-Z]*\s*[:=]?|^(?:GPS|COORDINATES|POSITION)\s*:?")
_SIDES = re.compile(r"\b([NS])O[RU]TH\b|\b([EW])[AE]ST\b")
_LONGEST = 120
_LINK = re.compile(r"(?i)https?://\S+|(?:[\w-]+\.)+[a-z]{2,}/\S*")
_MAPS = re.compile(r"(?:^|\.)(?:google|apple|bing|openstreetmap|osm)(?:\.\w{2,3}){0,2}$")
_PAIR = r"(-?\d+\.\d+)"
# A marker counts before the middle of the map.
_FIELDS = "q query coordinate destination daddr where1 viewpoint cbll ll center sll".split()
_PLUS_DIGITS = "23456789CFGHJMPQRVWX"
PLUS_CODE = re.compile(rf"(?i)((?:[{_PLUS_DIGITS}]{{2}}){{2,4}})\+([{_PLUS_DIGITS}]{{2,7}})\b")


def read_position(text: str) -> Position | None:
    """None for text that is no position at all, and a `PriorError` for a faulty one."""
    text = text.strip()
    if _LINK.fullmatch(text):
        return _in_link(text)
    if text[:4].lower() == "geo:":
        path, _, query = text[4:].partition("?")
        marked = re.match(r"q=([^(&]*)", unquote_plus(query))
        spot = ", ".join(path.partition(";")[0].split(",")[:2])  # A height may follow.
        if (found := (marked and _pair(marked[1])) or _pair(spot)) in (None, (0, 0)):
            raise PriorError(f"{text!r} holds no position.")
        return found
    if code := PLUS_CODE.fullmatch(text):
        return read_plus_code(code)
    return _pair(text)


def read_degrees(text: str, sides: str) -> float | None:
    """A latitude or a longitude alone. `sides` is "NS" or "EW"."""
    found = _one(_plain(text).replace(",", "."))
    if found and found[1] not in ("", *sides):
        raise PriorError(f"{text!r} is a {'longitude' if sides == 'NS' else 'latitude'}.")
    return found[0] if found else None


def read_plus_code(code: re.Match[str], near: Position | None = None) -> Position:
    """A short code repeats every degree or so, and the one nearest to `near` is meant."""
    missing = (8 - len(code[1])) // 2
    if missing and near is None:
        raise PriorError(f"The plus code {code[0]} is a short one. Write its town after it.")
    digits = [_PLUS_DIGITS.index(digit) for digit in (code[1] + code[2][:2]).upper()]
    steps = [20.0 ** (1 - place) for place in range(missing, 5)]
    spot, period = [], 20 * steps[0]
    for axis, start in enumerate((-90, -180)):
        value = start + sum(d * step for d, step in zip(digits[axis::2], steps, strict=True))
        spot.append(
            value + period * round((near[axis] - value) / period) if near and missing else value
        )
    return _checked(spot[0], (spot[1] + 180) % 360 - 180 if missing else spot[1], code[0])


def _plain(text: str) -> str:
    spelt = _SIDES.sub(lambda side: side[0][0], text.upper().translate(_MARKS))
    return re.sub(r"\s*DEG(?:REES?)?\b", "°", spelt).replace("''", '"').strip()


def _pair(text: str) -> Position | None:
    if len(text) > _LONGEST:
        return None
    plain = _plain(text).strip("() ")
    is_reversed = next((one for one in _LABELS.findall(plain) if one), "LAT") != "LAT"
    plain = _LABELS.sub(" ", plain).strip()
    numbers = re.findall(r"\d+(?:\.\d+)?", plain)
    if len(numbers) < 2 or re.search(r"[^-+\d.,;/:°'\"\sNSEW]", plain):
        return None
    if "." not in plain and re.search(r"[\s;/NSEW]", plain) and len(numbers) > 2:
        plain = re.sub(r"(?<=\d),(?=\d)", ".", plain)
    found = set()
    for cut in re.finditer(r"\s*[,;/]\s*|\s+|(?<=[NSEW\"])(?=\d)|(?<=[\d'\"])(?=[EW]\s*\d)", plain):
        first, second = _one(plain[: cut.start()]), _one(plain[cut.end() :])
        # Both halves are written alike, unless a comma or the like divides them.
        if first and second and (cut[0].strip() or first[2] == second[2]):
            found.add((first[:2], second[:2]))
    if len(found) != 1 or (len(numbers) == 4 and re.fullmatch(r"[\d\s]+", plain)):
        raise PriorError(f"The position {text!r} is ambiguous. Write it like 59.33, 18.07.")
    [((lat, side), (lon, other_side))] = found
    if is_reversed or side in ("E", "W") or other_side in ("N", "S"):
        lat, side, lon, other_side = lon, other_side, lat, side
    if side in ("E", "W") or other_side in ("N", "S"):
        raise PriorError(f"The position {text!r} needs one latitude and one longitude.")
    return _checked(lat, lon, text)


def _one(text: str) -> tuple[float, str, tuple[bool, ...]] | None:
    """Its degrees, its letter if it has one, and which parts it is written with."""
    if not (found := _ONE.fullmatch(text.strip())):
        return None
    before, degrees, minutes, seconds, after = found.groups()
    parts, side = [one for one in (degrees, minutes, seconds) if one], before or after or ""
    if (before and after) or any("." in one for one in parts[:-1]):
        return None
    if any(float(one) > 60 for one in parts[1:]):
        return None
    is_negative = degrees[0] == "-"
    # In "-33.85 S", the sign and the letter say the same thing twice.
    if side and degrees[0] in "+-" and is_negative != (side in "SW"):
        raise PriorError(f"The sign of {degrees} contradicts {side}; drop one.")
    value = sum(abs(float(one)) / 60**place for place, one in enumerate(parts))
    form = bool(before), bool(after), bool(minutes)
    return -value if is_negative or side in ("S", "W") else value, side, form


def _in_link(text: str) -> Position:
    try:
        link = urlsplit(text if "://" in text else f"//{text}")
    except ValueError as error:
        raise PriorError(f"{text!r} is not a whole link.") from error
    host, whole = link.hostname or "", unquote_plus(text)
    if host == "plus.codes" and (code := PLUS_CODE.search(link.path.replace("%2B", "+"))):
        return read_plus_code(code)
    if not _MAPS.search(host):  # Others put the longitude first, and do not say so.
        raise PriorError(
            f"geoclue finds no position in a link to {host}, and never follows one. Open it, and "
            "paste the coordinates, or the whole address from the maps of Google, Apple, Bing or "
            "OpenStreetMap."
        )
    fields = {name: values[0] for name, values in parse_qs(link.query).items()}
    marked = re.findall(rf"!3d{_PAIR}!4d{_PAIR}", whole)[-1:] + re.findall(
        rf"point\.{_PAIR}_{_PAIR}", whole
    )
    candidates = [
        *map(", ".join, marked),
        f"{fields.get('mlat')}, {fields.get('mlon')}",
        *re.findall(r"/(?:place|search)/([^/?]+)", unquote_plus(link.path)),
        *(fields.get(name, "").removeprefix("loc:") for name in _FIELDS),
        *map(", ".join, re.findall(rf"(?:@|cp=|map=[\d.]+/){_PAIR}[,~/]{_PAIR}", whole)),
        f"{fields.get('lat')}, {fields.get('lon')}",
    ]
    if found := next(filter(None, map(_pair, candidates)), None):
        return found
    raise PriorError("That link holds no position, and is not followed. Paste the coordinates.")


def _checked(lat: float, lon: float, text: str) -> Position:
    if abs(lat) > 90 or abs(lon) > 180:
        raise PriorError(f"The position {text!r} is out of range; latitude comes first.")
    return lat, lon
