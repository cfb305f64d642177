"""Tells what was laid over a picture from what stands in the scene, and paints it out."""

import re
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from geoclue.arrays import Floats, Mask
from geoclue.atlas.names import look_up
from geoclue.photos.crops import WHOLE_BOX, Box, corners_of, part
from geoclue.photos.erasing import erased
from geoclue.writing import detection, games, looks, networks, recognition
from geoclue.writing.detection import Detection
from geoclue.writing.shapes import Strip

VERSION = 2  # Raise it when the same picture would have other parts left out.
# In log-odds of being an overlay. A line that could mislead the encoder is painted out on less: one
# that names a place, or whose script we cannot read. Any other above DOUBTFUL stays in the picture,
# but is no evidence and cannot carry a verdict.
_OVERLAY, _UNREAD_OVERLAY, _NAMING_OVERLAY, DOUBTFUL = 2.4, 0.0, -1.0, -1.5
_WELL_KNOWN = 50_000  # In people.
_WORD = re.compile(r"[A-ZÀ-Þ]?[a-zß-ÿ]+|[A-ZÀ-Þ]+(?![a-zß-ÿ])")  # The reader often loses a space.
# As a share of the picture's height: an encoder cannot read what is smaller.
_LEGIBLE = 0.022
_PLATE_EDGE = 10  # In levels.
_LEVEL = 0.03  # In radians.


@dataclass(frozen=True, eq=False)
class Survey:
    """The writing in one picture. Strips are in the pixels of `found`."""

    found: Detection
    scene: list[tuple[Strip, float]]
    """Each with its log-odds of being an overlay after all."""
    covered: list[Floats]
    """The corners of what is left out, as shares of the picture."""
    kept: Box
    is_game: bool

    @property
    def boxes(self) -> list[Box]:
        clipped = [np.clip(corners, 0, 1) for corners in self.covered]
        return [(*one.min(axis=0).tolist(), *one.max(axis=0).tolist()) for one in clipped]

    def cleared(self, picture: Image.Image) -> Image.Image:
        picture = erased(picture, self.covered) if self.covered else picture
        return picture if self.kept == WHOLE_BOX else part(picture, self.kept)

    def covers(self, x: float, y: float) -> bool:
        return any(
            left <= x <= right and top <= y <= bottom for left, top, right, bottom in self.boxes
        )


def survey(picture: Image.Image, views: int = 1) -> Survey:
    found = detection.detect(picture, detection.PIXELS * max(1, views / 2))
    size, odds = found.picture.size, odds_of(found)
    game = games.parts_of_game(picture) if views <= 2 else []
    laid = [
        line
        for line, own in zip(found.lines, odds, strict=True)
        if own > _OVERLAY or (own > _NAMING_OVERLAY and _may_mislead(line, own, found.picture))
    ]
    patches = [
        _banner(line, found.picture) or _with_plate(line, found.picture)
        for line in laid
        if _is_legible(line, size)
    ]
    scene = []
    for line, own in zip(found.lines, odds.tolist(), strict=True):
        x, y = line.x / size[0], line.y / size[1]
        if line in laid:
            continue
        if any(patch.holds(line.x, line.y) for patch in patches) or (
            own > _UNREAD_OVERLAY and any(_goes_on(line, other) for other in laid)
        ):  # The rest of a caption, or its neighbour on a banner.
            patches.append(_padded(line))
        elif not any(b[0] <= x <= b[2] and b[1] <= y <= b[3] for b in game):
            scene.append((line, own))
    covered = [patch.corners / size for patch in patches] + [corners_of(box) for box in game]
    return Survey(
        found, scene, covered, _kept([one.box(size) for one in patches] + game), bool(game)
    )


def odds_of(found: Detection) -> Floats:
    """Lines of one size that stand together, as on a plaque, are judged partly as one."""
    if not found.lines:
        return np.zeros(0)
    own = networks.scores("overlays", looks.features(found, found.lines))[:, 0]
    x, y, length, height, angle = np.array([list(vars(line).values()) for line in found.lines]).T

    def apart(values: Floats) -> Floats:
        return np.abs(values - values[:, None])

    taller = np.maximum(height, height[:, None])
    alike: Mask = (apart(height) < 0.35 * taller) & (apart(angle) < 0.1) & (apart(y) < 2.5 * taller)
    alike &= apart(x) < (length + length[:, None]) / 2 + taller
    weights = alike * np.sqrt(length)
    odds: Floats = (own + weights @ own / weights.sum(axis=1)) / 2
    return odds


def _may_mislead(line: Strip, odds: float, picture: Image.Image) -> bool:
    if not _is_legible(line, picture.size) or line.length < 1.2 * line.height:
        return False
    read = recognition.recognise(recognition.level(picture, line))
    if read.script not in (None, "latin"):
        return odds > _UNREAD_OVERLAY
    words = _WORD.findall(read.guess)
    names = (" ".join(words[at : at + count]) for at in range(len(words)) for count in (1, 2))
    return any(
        one.renown >= _WELL_KNOWN for name in names if len(name) > 3 for one in look_up(name)[:1]
    )


def _goes_on(line: Strip, other: Strip) -> bool:
    """Whether it is the next word or line of the same caption."""
    reach = other.height
    return other.grown(line.length / 2 + reach, reach, line.length / 2 + reach, reach).holds(
        line.x, line.y
    )


def _is_legible(line: Strip, size: tuple[int, int]) -> bool:
    return line.height >= _LEGIBLE * size[1]


def _padded(line: Strip) -> Strip:
    """The detector often misses a first or last letter, and the tails of others."""
    return line.grown(0.6 * line.height, 0.15 * line.height, 0.6 * line.height, 0.15 * line.height)


def _banner(line: Strip, picture: Image.Image) -> Strip | None:
    """The band right across the picture that a line stands on, with any stripes along it."""
    if abs(line.angle) > 2 * _LEVEL:
        return None
    pixels = np.asarray(picture, np.int16)
    steps = np.abs(pixels[2:] - pixels[:-2]).max(axis=2) > _PLATE_EDGE
    # Foliage has steps everywhere, but between neighbours in a row too.
    rough = np.abs(pixels[:, 2:] - pixels[:, :-2]).max(axis=2) > _PLATE_EDGE
    is_calm = np.minimum(rough[2:].mean(axis=1), rough[:-2].mean(axis=1)) < 0.1
    edges = 1 + np.flatnonzero((steps.mean(axis=1) > 0.8) & is_calm) - line.y
    inner, outer = 0.35 * line.height, 1.6 * line.height
    above, below = (side[(side > inner) & (side < outer)] for side in (-edges, edges))
    up = above.max() + 3 if len(above) else line.y
    down = below.max() + 4 if len(below) else picture.height - line.y
    if not (len(above) or len(below)) or max(up, down) > outer + 4:
        return None
    width = picture.width
    return Strip(width / 2, float(line.y + (down - up) / 2), width + 2, float(up + down), 0)


def _with_plate(line: Strip, picture: Image.Image) -> Strip:
    """With the box or banner that it stands on, which shows as a straight edge above or below."""
    if abs(line.angle) < _LEVEL:  # Tall and low letters tilt the strip, but not the banner.
        line = replace(line, angle=0, height=line.height + line.length * abs(line.angle) / 2)
    reach, side = round(1.2 * line.height), picture.width
    wide = line.grown(side, reach, side, reach)
    pixels = np.asarray(wide.cut(picture, (round(wide.length), round(wide.height))), np.int16)
    steps = np.abs(pixels[2:] - pixels[:-2]).max(axis=2) > _PLATE_EDGE
    straight = steps[:, side:-side].mean(axis=1) > 0.8
    inner = reach + round(0.1 * line.height)
    margins, ends = [0.15 * line.height] * 2, [0.6 * line.height] * 2
    for number, (rows, edges) in enumerate([(straight, steps), (straight[::-1], steps[::-1])]):
        # Foliage has steps in every row; an edge has calm rows between it and the writing.
        starts = np.flatnonzero(rows[: inner - 2] & ~rows[1 : inner - 1] & ~rows[2:inner])
        if len(starts):
            margins[number] = max(margins[number], float(reach - starts[-1] + 3))
            along = edges[max(starts[-1] - 1, 0) : starts[-1] + 1].any(axis=0)
            calm = ~edges[starts[-1] + 2]
            for end, beyond in enumerate([(along & calm)[:side][::-1], (along & calm)[-side:]]):
                ends[end] = max(ends[end], float(np.argmax(np.cumsum(beyond - 0.6))) + 4)
    return line.grown(ends[0], float(margins[0]), ends[1], float(margins[1]))


def _kept(boxes: list[Box]) -> Box:
    """A band across the top or the bottom is cut off, which leaves no smear."""
    bands = [box for box in boxes if box[2] - box[0] > 0.92]
    top = max((box[3] for box in bands if box[1] < 0.04 and box[3] < 0.3), default=0)
    bottom = min((box[1] for box in bands if box[3] > 0.96 and box[1] > 0.7), default=1)
    return 0, top, 1, bottom
