"""XMP, as photos and their sidecars hold it: reading it, and adding and removing an estimate."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from lxml import etree

from geoclue.errors import DataError

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "geoclue": "urn:geoclue:estimate:1/",
}
POSITION = ("exif:GPSLatitude", "exif:GPSLongitude")
_PLACE = (
    *POSITION, "photoshop:Country", "photoshop:State", "photoshop:City", "Iptc4xmpCore:CountryCode",
    "Iptc4xmpCore:Location",
)  # fmt: skip
WRITTEN = "geoclue:Written"
"""What geoclue added, as JSON. A value that differs from it has been changed by someone since."""
EMPTY = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="geoclue">\n'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">\n</rdf:RDF>\n</x:xmpmeta>'
)
_PREFIXES = {address: prefix for prefix, address in NAMESPACES.items()}
_DEGREES = re.compile(r"(?i)\s*(-?[\d.]+)(?:,([\d.]+))?(?:,([\d.]+))?\s*([NSEW]?)\s*")
_SAME_DEGREES = 1e-4  # Programs round a position as they save it.


class Packet:
    """Raises `DataError` for what is not XMP."""

    def __init__(self, data: bytes) -> None:
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        try:
            self._root = etree.fromstring(data, parser)
            self._rdf = next(self._root.iter(_tag("rdf:RDF")))
        except (etree.XMLSyntaxError, StopIteration) as error:
            raise DataError("it is not valid XMP") from error

    @property
    def values(self) -> dict[str, str]:
        """The simple properties, by their usual prefixes. Others have an empty value."""
        return {name: value for name, value, _ in self._properties()}

    @property
    def estimate(self) -> dict[str, str]:
        """What geoclue wrote and nobody has changed. A position is one value."""
        values, written = self.values, dict[str, Any]()
        with suppress(ValueError, TypeError, RecursionError):
            written = dict(json.loads(values.get(WRITTEN, "{}")))
        kept = {name: value for name, value in written.items() if values.get(name) == value}
        is_moved = not is_same_position(*(position_in(own) for own in (values, written)))
        for name in (one for one in written if one.startswith("exif:") and one in values):
            if is_moved and name in POSITION:
                kept.pop(name, None)
            elif not is_moved:
                kept[name] = values[name]
        return kept

    @property
    def names_a_place(self) -> bool:
        """Apart from geoclue's own estimate. Some programs write every field, filled or not."""
        filled = {name for name, value in self.values.items() if value} - set(self.estimate)
        located = self._rdf.iter(
            *map(_tag, ("Iptc4xmpExt:LocationCreated", "Iptc4xmpExt:LocationShown"))
        )
        return bool(filled & set(_PLACE)) or any(True for _ in located)

    @property
    def estimated_position(self) -> tuple[float, float] | None:
        """Also if it was moved since: a program may have copied it into the photo's own tags."""
        with suppress(ValueError, TypeError, RecursionError):
            return position_in(dict(json.loads(self.values.get(WRITTEN, "{}"))))
        return None

    def add_estimate(self, values: Mapping[str, str]) -> None:
        """As a description of its own, so that all else stays as it is."""
        there = self.values
        values = {name: value for name, value in values.items() if not there.get(name)}
        self._remove(lambda name: name in values)  # An empty one would stand twice.
        values = {**values, WRITTEN: json.dumps(values, ensure_ascii=False)}
        about = next((one.get(_tag("rdf:about"), "") for one in self._descriptions()), "")
        prefixes = {prefix: NAMESPACES[prefix] for prefix, _ in (n.split(":") for n in values)}
        own = etree.SubElement(
            self._rdf, _tag("rdf:Description"), {_tag("rdf:about"): about}, prefixes
        )
        for name, value in values.items():
            etree.SubElement(own, _tag(name)).text = value
        etree.indent(own, " ", level=1)
        own.tail = "\n"

    def remove_estimate(self) -> None:
        names = self.estimate
        self._remove(lambda name: name in names or name.startswith("geoclue:"))

    def _remove(self, is_unwanted: Callable[[str], bool]) -> None:
        for name, _, description in list(self._properties()):
            if is_unwanted(name):
                description.attrib.pop(_tag(name), "")
                for child in description.findall(_tag(name)):
                    description.remove(child)
                is_bare = not len(description) and set(description.attrib) <= {_tag("rdf:about")}
                if is_bare and description.getparent() is not None:
                    self._rdf.remove(description)

    @property
    def is_empty(self) -> bool:
        """Whether geoclue made it, and nothing is left in it."""
        return self._root.get("{adobe:ns:meta/}xmptk") == "geoclue" and not len(self._rdf)

    def to_bytes(self) -> bytes:
        return etree.tostring(self._root.getroottree(), encoding="utf-8") + b"\n"

    def _descriptions(self) -> list[Any]:
        return self._rdf.findall(_tag("rdf:Description"))

    def _properties(self) -> Iterator[tuple[str, str, Any]]:
        """XMP allows each as an attribute or as an element."""
        for own in self._descriptions():
            children = [(one.tag, one.text or "") for one in own if isinstance(one.tag, str)]
            for tag, value in [*own.attrib.items(), *children]:
                address, _, name = tag[1:].partition("}")
                if address in _PREFIXES:
                    yield f"{_PREFIXES[address]}:{name}", value.strip(), own


def position_in(values: Mapping[str, str]) -> tuple[float, float] | None:
    lat, lon = (
        _degrees(str(values.get(name, "")), sides)
        for name, sides in zip(POSITION, ("NS", "EW"), strict=True)
    )
    return None if lat is None or lon is None or abs(lat) > 90 or abs(lon) > 180 else (lat, lon)


def is_same_position(one: tuple[float, float] | None, other: tuple[float, float] | None) -> bool:
    return bool(one and other and math.dist(one, other) < _SAME_DEGREES)


def written_degrees(degrees: float, sides: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 4), 60)
    return f"{whole:.0f},{minutes:.4f}{sides[degrees < 0]}"


def _degrees(text: str, sides: str) -> float | None:
    """XMP has degrees, minutes and a letter; drones write one signed number."""
    if not (found := _DEGREES.fullmatch(text)) or found[4].upper() not in sides:
        return None
    with suppress(ValueError):
        size = sum(abs(float(part or 0)) / 60**n for n, part in enumerate(found.groups()[:3]))
        is_negative = found[4].upper() == sides[1] or found[1].startswith("-")
        return round(-size if is_negative else size, 6) if found[4] or not found[2] else None
    return None


def _tag(name: str) -> str:
    prefix, _, own = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{own}"
