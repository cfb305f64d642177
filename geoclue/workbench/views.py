"""What the page can ask for. Each public method takes and gives what JSON can hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import PurePath
from typing import Any

from geoclue import registry
from geoclue.atlas.places import load_atlas
from geoclue.clues import facts
from geoclue.errors import UsageError
from geoclue.reports import html, maps, page, words
from geoclue.things.vocabulary import vocabulary
from geoclue.workbench import practice
from geoclue.workbench.bench import MOST_FILE_BYTES, Bench, Chips, Reply
from geoclue.workbench.practice import Place, Score
from geoclue.workbench.suggestions import suggestions

type Pairs = Sequence[Sequence[str]]
type Record = dict[str, Any]
_THUMBNAIL_SIDE, _WAYS_TO_TELL = 280, 3


class Views:
    def __init__(self, bench: Bench, given: Sequence[str]) -> None:
        self._bench, self._given = bench, given
        self._truths: dict[int, Place] = {}

    def page(self) -> str:
        installed, sources = registry.installed(), self._bench.locator.observer.sources
        families = groupby(vocabulary().values(), lambda thing: thing.family)
        pieces = page.whole(
            "workbench.html",
            ["map", "requests", "tools", "practice", "workbench"],
            sources=[installed.evidence.get(name) for name in sources],
            formats=list(installed.formats.specs.values()),
            families={family: [thing.name for thing in own] for family, own in families},
            most_bytes=MOST_FILE_BYTES,
        )
        return "".join(pieces)

    def spots(self) -> list[Record]:
        return [{"id": n, "name": spot.name} for n, spot in list(self._bench.spots.items())]

    def group(self, spots: list[int]) -> Record:
        number = self._bench.group(spots)
        return {"id": number, "name": self._bench.spot(number).name}

    def remove(self, spot: int) -> None:
        self._bench.spots.pop(spot, None)

    def card(self, spot: int, chips: Pairs) -> Record:
        self._bench.answer(spot, Chips.read(chips), reply := Reply())
        answer, observation, _ = reply.found
        summary = page.macros("answer.html", answer=answer, claims=getattr(answer, "claims", []))
        preview = observation.photo.files[0].preview or b""
        return {"summary": summary.summary(), "picture": html.inline(preview, _THUMBNAIL_SIDE)}

    def answer(self, spot: int, chips: Pairs) -> Record:
        self._bench.answer(spot, said := Chips.read(chips), reply := Reply())
        values, answer = html.view_of(*reply.found), reply.found[0]
        own, claims = page.macros("answer.html", **values), values["claims"]
        understood = [*answer.priors, *(one.claim for one in claims)]
        return {
            "head": own.headline(),
            "photo": own.photo(False),
            "details": own.details(True),
            "summary": own.summary(),
            "drawn": values["drawn"],
            "understood": {one.given: one.understood for one in understood},
            "command": self._bench.command(spot, said),
        }

    def picture(self, spot: int, chips: Pairs) -> str:
        preview = self._bench.observation(spot, Chips.read(chips)).photo.files[0].preview
        return html.inline(preview or b"")

    def shade(self, chips: Pairs) -> str:
        """Apart from the answer, which must not wait for it."""
        return maps.prior_path(self._bench.question(Chips.read(chips)).knowledge)

    def towns(self, lat: float, lon: float, km: float) -> list[tuple[str, float, float]]:
        return maps.towns(float(lat), float(lon), float(km), 300)

    def suggest(self, typed: str, only_places: bool) -> list[str]:
        return suggestions(typed[:100], only_places)

    def save(self, spots: list[tuple[int, Pairs]], form: str, notes: str) -> Record:
        text = self._bench.saved([(n, Chips.read(pairs)) for n, pairs in spots], form, notes)
        endings = [".html"] if form == "report" else registry.installed().formats.get(form).endings
        stem = "photos" if spots[1:] else PurePath(self._bench.spot(spots[0][0]).files[0]).stem
        return {"name": f"{stem}-geoclue{endings[0] if endings else '.txt'}", "text": text}

    def rounds(self) -> list[int]:
        self._truths = practice.known_places(self._bench, self._given)
        if not self._truths:
            raise UsageError(
                "None of these photos has a known place. Add some with GPS tags, or start with a "
                "labelled folder: geoclue serve FOLDER"
            )
        return list(self._truths)

    def hints(self, spot: int) -> list[Record]:
        observation = self._bench.observation(spot, Chips())
        return list(map(asdict, practice.hints(observation, self._truths[spot])))

    def guess(self, spot: int, lat: float, lon: float) -> Record:
        truth, guess = self._truths[spot], Place.at(float(lat), float(lon))
        own = self._bench.answer(spot, Chips())
        told = Chips((truth.country,), why_not=(guess.country,))
        self._bench.answer(spot, told, reply := Reply())
        scores = {"You": Score.of(guess, truth), "geoclue": Score.of(Place.of(own), truth)}
        values = html.view_of(*reply.found)
        result = page.macros("practice.html", **values).result(
            load_atlas().country_by_code(truth.country).in_a_sentence, scores, own
        )
        at = truth.position or (values["answer"].pin.lat, values["answer"].pin.lon)
        marks = [
            ("truth", "The true spot" if truth.position else truth.name, *at),
            ("guess", "You", lat, lon),
            ("pin", "geoclue", own.pin.lat, own.pin.lon),
        ]
        return {
            "result": result,
            "photo": page.macros("answer.html", **values).photo(False),
            "spots": [dict(zip(("kind", "name", "lat", "lon"), m, strict=True)) for m in marks],
            "points": [score.points for score in scores.values()],
            "countries": [truth.country, guess.country],
        }

    def review(self, countries: list[tuple[str, str]], points: list[tuple[int, int]]) -> str:
        """`countries` has each round's true country and guess, and `points` both players'."""
        atlas, confused = load_atlas(), []
        for codes, times in Counter((a, b) for a, b in countries if a != b).most_common():
            found = facts.telling(*codes)
            ways = [
                [words.look_for(w) for w in found if w.favours == c][:_WAYS_TO_TELL] for c in codes
            ]
            confused.append(
                ([atlas.country_by_code(code).in_a_sentence for code in codes], times, ways)
            )
        totals = [sum(own) for own in zip(*points, strict=True)]
        return str(page.macros("practice.html").review(totals, len(points), confused))
