"""Where the sun stood as it does in the photo, at a known time."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import ephem
import numpy as np

from geoclue import COMPASS, Atlas, Floats, Mask, Prior, PriorContext, PriorError, time_zones
from geoclue_priors.weighing import softly

DOUBT = 0.01
_TOLERANCE = 3.0  # In degrees of the sun's height.
_DIRECTION_TOLERANCES = 7  # A compass point is 45° wide, and so is allowed about half of that.
_LOWEST = -6  # In degrees. Below this it is too dark for a photo by daylight.
_IMPOSSIBLE = 0.05  # The fit at two tolerances off.
_FORM = (
    "Write it like sun:2024-06-20T12:00Z,shadow=0.53. It also takes elevation=, direction=, "
    "tolerance= and minutes=."
)
_RANGES = {
    "shadow": (0, 100),
    "elevation": (_LOWEST, 90),
    "direction": (0, 360),
    "tolerance": (0.1, 30),
    "minutes": (0, 120),
}
_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw".split()
_TIME = re.compile(
    r"(?i)(\d{4})[-:/](\d\d?)[-:/](\d\d?)"
    r"(?:[T ,]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)?"
    r" ?(Z|UTC|GMT)?([-+]\d\d?(?::?\d\d)?)?)?"
)


@dataclass(frozen=True)
class Seen:
    elevation: float | None
    direction: float | None
    """Of the shadow, in degrees from north."""
    tolerance: float

    def fit(self, elevation: Floats, azimuth: Floats) -> Floats:
        """From 0 to 1, for the sun at each of these."""
        below = np.minimum(elevation - _LOWEST, 0)
        errors = np.square(below if self.elevation is None else elevation - self.elevation)
        if self.direction is not None:
            turn = (azimuth - self.direction) % 360 - 180
            # Under a high sun, a small step turns a shadow right round.
            errors += np.square(
                turn / _DIRECTION_TOLERANCES * np.minimum(2 * np.cos(np.radians(elevation)), 1)
            )
        fit: Floats = np.exp(-0.75 * errors / self.tolerance**2)
        return fit

    @property
    def in_words(self) -> str:
        words = (
            "the sun was up"
            if self.elevation is None
            else f"the sun stood {self.elevation:.0f}° high"
        )
        return (
            words
            if self.direction is None
            else f"{words}, with shadows to the {_point(self.direction)}"
        )


def read(value: str, context: PriorContext) -> Prior:
    time, has_hour, numbers = _parse(value)
    if "shadow" in numbers and "elevation" in numbers:
        raise PriorError(f"In sun:{value}, give shadow= or elevation=, and not both.")
    elevation = (
        math.degrees(math.atan2(1, numbers["shadow"]))
        if "shadow" in numbers
        else numbers.get("elevation")
    )
    seen = Seen(elevation, numbers.get("direction"), numbers.get("tolerance", _TOLERANCE))
    atlas, minutes = context.atlas, numbers.get("minutes", 0)
    if has_hour:
        height, azimuth = at_places(time, atlas)
        shifts = np.linspace(-minutes, minutes, 2 * math.ceil(minutes / 8) + 1)
        fit = np.max(
            [seen.fit(*at_places(time + timedelta(minutes=one), atlas)) for one in shifts], axis=0
        )
        zone = f"{time.tzname()}" if time.tzinfo else "taken as the local time at each place"
        when = (
            f"on {time.date()} at {time:%H:%M}{f' ± {minutes:g} minutes' * bool(minutes)}, {zone}"
        )
    else:
        fit, height = _over_the_day(time, seen, atlas)
        when = f"at some time on {time.date()}"
    if fit.max() < _IMPOSSIBLE:
        raise PriorError(f"There is no place where {seen.in_words} {when}. Check the time's zone.")

    def objection(inside: Mask) -> str | None:
        if not inside.any() or fit[inside].max() >= _IMPOSSIBLE:
            return None
        low, high = (round(float(one(height[inside]))) for one in (np.min, np.max))
        if high < 0:
            there = "the sun was below the horizon there"
        elif has_hour:
            there = f"it stood {f'{low} to ' * (low < high)}{high}° high there"
            there += (
                f", with shadows to the {_point(azimuth[inside][fit[inside].argmax()] + 180)}"
                * (seen.direction is not None)
            )
        else:
            there = f"it rose to {high}° there"
        return f"the sun cannot have cast that shadow: by your prior {seen.in_words}, but {there}"

    understood = f"probably where {seen.in_words}, give or take {seen.tolerance:g}°, {when}"
    return Prior(softly(fit, DOUBT), understood, objection=objection)


def at_places(time: datetime, atlas: Atlas) -> tuple[Floats, Floats]:
    """The sun's elevation and azimuth. A time without a zone is what each place's clocks showed."""
    if time.tzinfo:
        declination, longitude = _overhead(time)
        return _seen_from(atlas.lat, declination, atlas.lon - longitude)
    names, zone = time_zones(atlas)
    own = np.array([_overhead(time.replace(tzinfo=ZoneInfo(name))) for name in names])
    return _seen_from(atlas.lat, own[zone, 0], atlas.lon - own[zone, 1])


def _overhead(time: datetime) -> tuple[float, float]:
    """The latitude and longitude at which the sun stands straight above."""
    greenwich = ephem.Observer()
    greenwich.date = time.astimezone(UTC).replace(tzinfo=None)
    sun = ephem.Sun(greenwich.date)
    return math.degrees(sun.g_dec), math.degrees(sun.g_ra - greenwich.sidereal_time())


def _seen_from(
    lat: Floats, declination: Floats | float, hour_angle: Floats
) -> tuple[Floats, Floats]:
    here, sun, hour = np.radians(lat), np.radians(declination), np.radians(hour_angle)
    up = np.sin(here) * np.sin(sun) + np.cos(here) * np.cos(sun) * np.cos(hour)
    north = np.cos(here) * np.sin(sun) - np.sin(here) * np.cos(sun) * np.cos(hour)
    return np.degrees(np.arcsin(np.clip(up, -1, 1))), np.degrees(
        np.arctan2(-np.cos(sun) * np.sin(hour), north)
    ) % 360


def _over_the_day(day: datetime, seen: Seen, atlas: Atlas) -> tuple[Floats, Floats]:
    """For each place, the best fit at any hour, and the sun's height at noon."""
    declination, _ = _overhead(day.replace(hour=12, tzinfo=UTC))
    lats, hours = np.linspace(-90, 90, 361), np.linspace(-180, 180, 721)
    fit = seen.fit(*_seen_from(lats[:, None], declination, hours)).max(axis=1)
    return np.interp(atlas.lat, lats, fit), 90 - np.abs(atlas.lat - declination)


def _parse(value: str) -> tuple[datetime, bool, dict[str, float]]:
    when, *settings = re.split(r"[,;\s]+(?=[A-Za-z]+\s*=)", value)
    if not (found := _TIME.fullmatch(when.strip())):
        raise PriorError(f"sun: starts with a date, the year first. {_FORM}")
    year, month, day, hour, minute, second = (int(one or 0) for one in found.groups()[:6])
    hour = hour % 12 + 12 * (found[7].lower() == "pm") if found[7] else hour
    offset = re.sub(r"^(.)(\d)(?=$|:|\d\d$)", r"\g<1>0\2", found[9] or "") or "Z" * bool(found[8])
    try:
        time = datetime.fromisoformat(
            f"{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{offset}"
        )
    except ValueError as error:
        raise PriorError(f"In sun:{value}, the time is wrong: {error}.") from error
    if not 1820 <= year <= 2200:
        raise PriorError(f"In sun:{value}, the year must be from 1820 to 2200.")
    return time, bool(found[4]), dict(map(_setting, settings))


def _setting(text: str) -> tuple[str, float]:
    name, _, typed = (one.strip(" °,").lower() for one in text.partition("="))
    if name not in _RANGES:
        raise PriorError(f"sun: has no setting {name!r}. {_FORM}")
    (low, high), point = _RANGES[name], re.sub(r"[- ]", "", typed)
    if name == "direction" and (point in _POINTS or point in COMPASS):
        return name, COMPASS[point] if point in COMPASS else 22.5 * _POINTS.index(point)
    number = typed.replace(",", ".")
    if not re.fullmatch(r"-?\d*\.?\d+", number) or not low <= float(number) <= high:
        raise PriorError(
            f"In sun:, {name}= takes a number from {low} to {high}, and not {typed!r}."
        )
    return name, float(number)


def _point(degrees: float) -> str:
    return list(COMPASS)[round(degrees / 45) % 8]
