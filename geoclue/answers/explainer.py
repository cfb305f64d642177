"""Which clues are shown beside an answer: things are seen first, and then looked up."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from geoclue.arrays import Floats, largest
from geoclue.atlas.places import load_atlas
from geoclue.clues import facts
from geoclue.clues.books import ClueBook
from geoclue.clues.clue import LEAST_PUSH, Match, ShownClue, choose
from geoclue.clues.facts import LookFor
from geoclue.inference.combining import Judgement, Tally
from geoclue.photos.photo import Sighting
from geoclue.things import rates
from geoclue.things.phrases import Spoken, things_in
from geoclue.things.vocabulary import vocabulary

_LEAST_RIVAL = 0.02
# How much of its likeness to the typical photo is taken off a clue that matches everything.
_TYPICAL_SHARE = 0.3
# In cosines: about this much more doubles or trebles the odds that the thing is really there.
_STEP = 0.025
# Beside detectors, a sentence that names no thing of the vocabulary must be this far over the bar.
_STEPS_WITHOUT_THING = 2.5
_CONSIDERED = 8  # Of each book, for the two or three that are shown.
_FEW_OTHER_WORDS = 3  # A sentence with more says more than its things, and must be like the photo.
_MOST_TO_LOOK_FOR = 3

type Seen = Mapping[str, Sighting]


@dataclass(frozen=True)
class Explainer:
    books: Sequence[ClueBook] | None
    """None leaves it to the sources that bring clues of their own, as a trained model does."""
    counted: Mapping[str, ClueBook]
    """Those that are evidence, by their column."""
    typical_photo: Floats | None
    bar: float | None
    detected: Collection[str] = ()
    """The things that the encoder has detectors for."""

    def for_answer(
        self, judged: Judgement, things: Sequence[Sighting], asked: str | None
    ) -> list[ShownClue]:
        """`asked` is a country to take as the rival, in place of the runner-up."""
        leader, rival, is_open = _contest(judged, asked)
        shown = self._clues(judged.tally, things, leader, rival, leads=True)
        if rival and is_open:
            shown += self._clues(judged.tally, things, rival, leader, leads=False)
        return shown

    def for_claim(
        self, judged: Judgement, things: Sequence[Sighting], claimed: str | None
    ) -> list[ShownClue]:
        """Only what tells the claimed country from its best alternative, or moved the belief."""
        rival = next((c.code for c in judged.belief.countries(2) if c.code != claimed), None)
        if claimed is None or rival is None:
            return []
        pairs = (claimed, rival), (rival, claimed)
        return [c for pair in pairs for c in self._clues(judged.tally, things, *pair, False, True)]

    def to_look_for(
        self, judged: Judgement, things: Sequence[Sighting], asked: str | None
    ) -> list[LookFor]:
        """What would settle the matter, and was neither seen nor given."""
        leader, rival, is_open = _contest(judged, asked)
        scene = judged.tally.views.scene
        if not (rival and is_open and self._shows_guide) or scene.is_blank or scene.is_close_up:
            return []
        given, found = " ".join(judged.knowledge.understood), dict[str, LookFor]()
        seen = {one.thing for one in things}
        for one in facts.telling(leader, rival):
            own = vocabulary().get(one.thing)
            if one.thing not in seen and one.thing not in given:
                found.setdefault(own.family if own else one.thing.split()[0], one)
        return list(found.values())[:_MOST_TO_LOOK_FOR]

    def likeness(self, tally: Tally, country: str) -> Iterator[tuple[float, ClueBook, int, Floats]]:
        """The score, book, row and vector of the country's clues that fit the photo best."""
        for book in self.books or ():
            if found := book.about(country):
                rows, vectors = found
                likeness, scores = self._scores(tally, vectors)
                # Better than "a close-up" does: a plate of food gets no bollards.
                fitting = np.flatnonzero(likeness > tally.views.scene.likeness_to_close_up)
                for n in fitting[largest(scores[fitting], _CONSIDERED)]:
                    yield float(scores[n]), book, int(rows[n]), vectors[n]

    @property
    def _shows_guide(self) -> bool:
        return any(book.clue_set.label == facts.GUIDE.label for book in self.books or ())

    def _scores(self, tally: Tally, vectors: Floats) -> tuple[Floats, Floats]:
        likeness = (vectors @ tally.views.embeddings.T).max(axis=1)
        if self.typical_photo is None:
            return likeness, likeness
        return likeness, likeness - _TYPICAL_SHARE * (vectors @ self.typical_photo)

    def _clues(
        self,
        tally: Tally,
        things: Sequence[Sighting],
        country: str,
        other: str | None,
        leads: bool,
        must_tell: bool = False,
    ) -> list[ShownClue]:
        if tally.views.scene.is_blank:
            return []
        # The report draws on the first frame, so a thing's sighting there comes first.
        seen = {one.thing: one for one in sorted(things, key=lambda s: (not s.frame, s.chance))}
        moved = [] if other is None else self._moved(tally, country, other)
        grounded = sorted(self._grounded(tally, seen, country, other, moved), key=lambda m: -m[0])
        matches = [match for _, match in grounded if leads or match.separates]
        matches += self._alike(tally, seen, country, other, moved)
        telling = (one for one in matches if one.moved or one.separates or not must_tell)
        return choose(telling, country, other, leads)

    def _grounded(
        self, tally: Tally, seen: Seen, country: str, other: str | None, moved: list[ClueBook]
    ) -> Iterator[tuple[float, Match]]:
        """The clues whose things are seen, each with how much it is worth showing."""
        apart = {name: other and rates.difference(name, country, other) for name in seen}
        seen = {n: s for n, s in seen.items() if not (own := apart[n]) or own.favours == country}

        def worth(one: Sighting) -> float:
            own = apart[one.thing]
            telling = 4 + min(math.log(own.times), 3) if own else 0
            return 10 * one.chance + telling + 2 * rates.is_typical(one.thing, country)

        for name, one in seen.items() if self._shows_guide else ():
            if (
                (own := apart[name])
                or rates.level_of(name, country)
                or rates.is_typical(name, country)
            ):
                meaning = own.meaning if own else _where_common(name, country, other)
                clue = facts.as_clue(name, meaning, [country])
                yield (
                    worth(one),
                    Match(clue, facts.GUIDE.label, one.chance, False, True, None, one, bool(own)),
                )
        for book in (self.books or ()) if seen else ():
            rows, vectors = book.about(country) or (np.zeros(0, int), np.zeros(0))
            for row, spoken in book.attached(country).items():
                if not (sightings := _sightings(spoken, seen)):
                    continue
                vector, clues = vectors[rows.searchsorted(row)], book.clue_set
                steps = (self._scores(tally, vector[None])[1][0] - self._bar(tally)) / _STEP
                if len(spoken.other_words) <= _FEW_OTHER_WORDS or steps >= 0:
                    one, chance = max(sightings, key=worth), min(s.chance for s in sightings)
                    separates = bool(apart[one.thing]) and other not in clues.clues[row].countries
                    # A source that the user chose comes before the guide.
                    bonus = (clues.label != facts.GUIDE.label) * 2 - 0.1 * (
                        1 + len(spoken.other_words)
                    )
                    match = Match(
                        clues.clues[row],
                        clues.label,
                        chance,
                        book in moved,
                        True,
                        vector,
                        one,
                        separates,
                    )
                    yield worth(one) + bonus, match

    def _alike(
        self, tally: Tally, seen: Seen, country: str, other: str | None, moved: list[ClueBook]
    ) -> Iterator[Match]:
        """The sentences that a model attends to, or that are like the photo as a whole."""
        own = [shift.clues for shift in tally.shifts.values() if shift.clues]
        for match in (one for clues in own if self.books is None for one in clues(country, other)):
            if not (self.detected and (spoken := things_in(match.clue.description)).things):
                yield match
            elif sightings := _sightings(spoken, seen):
                yield replace(match, seen=sightings[0])
        least = _STEPS_WITHOUT_THING if self.detected else 0
        for score, book, row, vector in sorted(self.likeness(tally, country), key=lambda m: -m[0]):
            steps = (score - self._bar(tally)) / _STEP
            if steps >= least and not (self.detected and row in book.attached(country)):
                clues, chance = book.clue_set, float(1 / (1 + np.exp(0.7 - steps)))
                yield Match(
                    clues.clues[row], clues.label, chance, book in moved, steps >= 1, vector
                )

    def _bar(self, tally: Tally) -> float:
        """With none fitted, a clue must beat every general description of a scene: few do."""
        return tally.views.scene.likeness_to_scene if self.bar is None else self.bar

    def _moved(self, tally: Tally, country: str, other: str) -> list[ClueBook]:
        """The books whose evidence raised `country` against `other`, unless a model decided."""
        if any(shift.clues for shift in tally.shifts.values()):
            return []
        one, two = tally.atlas.country_number[country], tally.atlas.country_number[other]
        return [
            self.counted[item.column]
            for item in tally.evidence.get("clues", ())
            if item.weight * (item.values[one] - item.values[two]) >= LEAST_PUSH
        ]


def _contest(judged: Judgement, asked: str | None) -> tuple[str, str | None, bool]:
    """The leading country, its rival, and whether that is worth discussing."""
    leader, *others = judged.belief.countries(2)
    if asked and asked != leader.code:
        return leader.code, asked, True
    is_open = bool(others) and (bool(asked) or others[0].probability >= _LEAST_RIVAL)
    return leader.code, others[0].code if others else None, is_open


def _sightings(spoken: Spoken, seen: Seen) -> list[Sighting]:
    """One for each thing that a sentence speaks of, or none if any is missing."""
    found = [next((seen[name] for name in names if name in seen), None) for names in spoken.things]
    return [one for one in found if one] if all(found) else []


def _where_common(thing: str, country: str, other: str | None) -> str:
    atlas, is_typical = load_atlas(), rates.is_typical(thing, country)
    here = (
        f"{'common' if is_typical else 'found'} in {atlas.country_by_code(country).in_a_sentence}"
    )
    if other and (
        rates.is_typical(thing, other) or (rates.level_of(thing, other) and not is_typical)
    ):
        return f"{here}, as in {atlas.country_by_code(other).in_a_sentence}"
    return here
