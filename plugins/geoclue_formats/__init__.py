"""KML and GPX, for mapping programs. Each photo that has a pin is one point."""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from pathlib import PurePath
from typing import TYPE_CHECKING

from geoclue import FormatSpec, hookimpl

if TYPE_CHECKING:
    from geoclue import Answer, Failure

GEOCLUE_CONTRACT = 1
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_KML = (
    '<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>geoclue</name>',
    "</Document></kml>",
)
_GPX = '<gpx version="1.1" creator="geoclue" xmlns="http://www.topografix.com/GPX/1/1">', "</gpx>"


@hookimpl
def register_formats() -> list[FormatSpec]:
    return [
        FormatSpec(
            "kml",
            "One point a photo, for Google Earth",
            "MIT",
            _writer(_KML, _placemark),
            (".kml",),
        ),
        FormatSpec(
            "gpx",
            "One waypoint a photo, for GPS programs",
            "MIT",
            _writer(_GPX, _waypoint),
            (".gpx",),
        ),
    ]


def _writer(
    around: tuple[str, str], point: Callable[[Answer], str]
) -> Callable[[Iterable[Answer | Failure]], Iterator[str]]:
    def write(results: Iterable[Answer | Failure]) -> Iterator[str]:
        from geoclue import Answer

        yield f'<?xml version="1.0" encoding="UTF-8"?>\n{around[0]}\n'
        # A point has no room to say that it is only where photos tend to be taken.
        yield from (
            f"{point(one)}\n" for one in results if isinstance(one, Answer) and one.informative
        )
        yield f"{around[1]}\n"

    return write


def _placemark(answer: Answer) -> str:
    """Viewers read a name and a description as HTML, so those are escaped twice."""
    pin, name = answer.pin, PurePath(answer.file).name
    data = {
        "country": answer.countries[0].code,
        "probability": answer.countries[0].probability,
        "radius_km": pin.radius_km,
    }
    return (
        f"<Placemark><name>{_text(escape(name, False))}</name>"
        f"<description>{_text(escape(_described(answer), False))}</description><ExtendedData>"
        + "".join(
            f'<Data name="{key}"><value>{value}</value></Data>' for key, value in data.items()
        )
        + f"</ExtendedData><Point><coordinates>{pin.lon:.4f},{pin.lat:.4f}</coordinates>"
        "</Point></Placemark>"
    )


def _waypoint(answer: Answer) -> str:
    pin = answer.pin
    return (
        f'<wpt lat="{pin.lat:.4f}" lon="{-180 if pin.lon == 180 else pin.lon:.4f}">'
        f"<name>{_text(PurePath(answer.file).name)}</name><desc>{_text(_described(answer))}</desc>"
        "<src>Estimated by geoclue</src></wpt>"
    )


def _described(answer: Answer) -> str:
    pin, country = answer.pin, answer.countries[0]
    place = ", ".join(dict.fromkeys([pin.name, country.name]))
    odds = "8 times in 10" if answer.calibrated else "not calibrated"
    verdicts = [one.reason for one in getattr(answer, "claims", ())]
    estimate = f"Estimated by geoclue: {place}, within {pin.radius_km:,} km ({odds})."
    return " ".join([estimate, *verdicts, *answer.warnings])


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", text), quote=False)
