"""Reads the writing that stands in a scene, from as many pixels as the file has."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from geoclue.photos.crops import WHOLE_BOX, Box, part, within
from geoclue.photos.photo import Line
from geoclue.writing import detection, overlays, recognition, tesseract
from geoclue.writing.overlays import Survey
from geoclue.writing.recognition import Recognised
from geoclue.writing.scripts import OWN_SCRIPTS
from geoclue.writing.shapes import Strip

VERSION = 1  # Raise it when the same picture would be read otherwise.
LARGE_SIDE = 1400
_MOST_LENGTH = 150  # Of all that is read in a frame, in heights of a line. The tallest come first.
_SHARP = 28  # In pixels: a line that is lower gains from more.
# Closer looks at faint writing: how many, their size in the first look's pixels, how much closer.
_WINDOWS, _WINDOW, _CLOSER, _FAINT = 2, (176, 96), (1.4, 2.5), 0.03
_THOROUGH_PIXELS = 1600 * 1200
_LARGE = 0.05  # As a share of the picture. So large a line is kept even if it cannot be read.
_MOST_MISSED = 8
_EDGE = 0.04  # Tiny writing as near to the top or the bottom as this is a watermark.
# A country's dialling code and a North American area code are kept.
_DIALLED = re.compile(
    r"\b[2-9]\d\d(?=\)?[ .-]{1,2}\d{3}[.-]\d{4}\b)"
    r"|(?:\+|\b00)[ (]*(?:1[ ().-]*\d{3}|\d[ ().-]*\d?\d?)|(\d)"
)
_MAILBOX = re.compile(r"[^\s@]+(?=@)")


@dataclass(frozen=True)
class _Found:
    strip: Strip
    """In shares of the picture's width."""
    box: Box
    odds: float


def read(
    surveys: Sequence[Survey],
    pictures: Sequence[Image.Image],
    larger: Callable[[], Sequence[Image.Image]],
    thorough: bool,
) -> list[Line]:
    """`larger` decodes the same pictures at `LARGE_SIDE`. Boxes are shares of each picture."""
    lines, crops = list[Line](), list[Image.Image]()
    for frame, (survey, picture) in enumerate(zip(surveys, pictures, strict=True)):
        size = survey.found.picture.size
        found = [_Found(s.moved(1 / size[0]), s.box(size), odds) for s, odds in survey.scene]
        found += _closer(survey, larger()[frame] if thorough else picture, found, thorough)
        found = [one for one in found if one.strip.length > 1.2 * one.strip.height]
        left = _MOST_LENGTH * (3.5 if thorough else 1.0)
        if any(one.strip.height * picture.width < _SHARP for one in found):
            picture = larger()[frame]
        for one in found:
            if (left := left - one.strip.length / one.strip.height) < 0:
                break
            crop = recognition.level(picture, one.strip.moved(picture.width))
            own = recognition.recognise(crop)
            if _is_writing(own) or _is_large(one.box):
                lines.append(
                    Line(
                        own.text,
                        own.script,
                        one.box,
                        frame,
                        own.guess,
                        one.odds > overlays.DOUBTFUL,
                    )
                )
                crops.append(crop)
    for script in {line.script for line in lines if line.script and line.script not in OWN_SCRIPTS}:
        numbers = [number for number, line in enumerate(lines) if line.script == script]
        for number, text in zip(
            numbers, tesseract.read([crops[n] for n in numbers], script), strict=True
        ):
            lines[number] = replace(lines[number], text=text, guess="")
    return [replace(line, text=private(line.text), guess=private(line.guess)) for line in lines]


def missed(surveys: Sequence[Survey]) -> Iterator[Line]:
    """Captions in one pure colour, which the first look can miss on a busy ground."""
    for frame, survey in enumerate(surveys):
        first = survey.found.picture
        inks = _pure_inks(first)
        for strip in detection.detect(inks, enlarge=1).lines[:_MOST_MISSED]:
            ends = (
                strip.grown(-strip.height, 0, -strip.height, 0).corners[[0, 2]]
                + strip.corners[[1, 3]]
            ) / 2
            is_known = all(
                survey.covers(*end / first.size) or any(one.holds(*end) for one, _ in survey.scene)
                for end in ends
            )
            if is_known or strip.length <= 1.5 * strip.height:
                continue
            if _is_writing(recognition.recognise(recognition.level(inks, strip))):
                yield Line("", None, strip.box(first.size), frame, may_be_overlay=True)


def readable(lines: Sequence[Line]) -> list[str]:
    """Which of their scripts Tesseract can read now. Another answer calls for reading again."""
    foreign = {line.script for line in lines if line.script and line.script not in OWN_SCRIPTS}
    return sorted(foreign & set(tesseract.packs())) if foreign else []


def private(text: str) -> str:
    """No phone number, number plate, house number or mailbox is kept, not even in the cache."""
    hidden = _DIALLED.sub(lambda found: "#" if found[1] else found[0], text)
    return _MAILBOX.sub(recognition.UNREAD, hidden)


def _is_writing(found: Recognised) -> bool:
    return bool(found.script) or sum(map(str.isalpha, found.guess)) >= 3


def _is_large(box: Box) -> bool:
    return box[3] - box[1] > _LARGE and box[2] - box[0] > 2 * _LARGE


def _pure_inks(picture: Image.Image) -> Image.Image:
    """Light where every channel is near one of its ends, as in white, black, yellow or red."""
    nearness = np.abs(np.asarray(picture, np.int16) - 128).min(axis=2)
    return Image.fromarray(np.clip(6 * (nearness - 85), 0, 255).astype(np.uint8)).convert("RGB")


def _closer(
    survey: Survey, picture: Image.Image, known: list[_Found], thorough: bool
) -> list[_Found]:
    """Lines that the first look missed."""
    first, new = survey.found.picture, list[_Found]()
    closer = min(picture.width / first.width, _CLOSER[1])
    if closer < _CLOSER[0]:
        return []
    pixels = _THOROUGH_PIXELS if thorough else _WINDOW[0] * _WINDOW[1] * closer**2
    for box in [WHOLE_BOX] if thorough else _windows(survey):
        found = replace(detection.detect(part(picture, box), pixels, enlarge=1), box=box)
        scale = (box[2] - box[0]) / found.picture.width
        for line, odds in zip(found.lines, overlays.odds_of(found).tolist(), strict=True):
            strip = line.moved(scale, box[0], box[1] * first.height / first.width)
            left, top, right, bottom = own = within(box, line.box(found.picture.size))
            is_known = any(one.strip.holds(strip.x, strip.y) for one in known + new) or any(
                one.holds(strip.x * first.width, strip.y * first.width)
                for one in survey.found.lines
            )
            is_laid_over = survey.covers((left + right) / 2, (top + bottom) / 2) or odds > 0
            if not (is_known or is_laid_over or top < _EDGE or bottom > 1 - _EDGE):
                new.append(_Found(strip, own, odds))
    return new


def _windows(survey: Survey) -> Iterator[Box]:
    """Around the strongest traces of writing."""
    traces, size = survey.found.chances.copy(), survey.found.picture.size
    rows, columns = traces.shape

    def forget(box: Box) -> None:
        left, top, right, bottom = (
            round(max(e, 0) * s) for e, s in zip(box, size * 2, strict=True)
        )
        traces[top:bottom, left:right] = 0

    for box in [line.grown(4, 2, 4, 2).box(size) for line in survey.found.lines] + survey.boxes:
        forget(box)
    width, height = min(_WINDOW[0] / columns, 1), min(_WINDOW[1] / rows, 1)
    for _ in range(_WINDOWS):
        if traces.max() < _FAINT:
            return
        row, column = divmod(int(traces.argmax()), columns)
        left = float(np.clip(column / columns - width / 2, 0, 1 - width))
        top = float(np.clip(row / rows - height / 2, 0, 1 - height))
        yield (box := (left, top, left + width, top + height))
        forget(box)
