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
from geoclue.things.rates import Difference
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
        if rival:  # What is seen and speaks against an answer is told, however sure that is.
            against = self._clues(judged.tally, things, rival, leader, leads=False)
            shown += [one for one in against if is_open or one.against]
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
        grounded = self._grounded(tally, seen, country, other, moved)
        matches = [one for one in grounded if leads or one.separates or (must_tell and one.moved)]
        matches += self._alike(tally, seen, country, other, moved)
        telling = (one for one in matches if one.moved or one.separates or not must_tell)
        return choose(telling, country, other, leads)

    def _grounded(
        self, tally: Tally, seen: Seen, country: str, other: str | None, moved: list[ClueBook]
    ) -> list[Match]:
        """The clues whose things are seen, from those most worth showing."""
        apart = {name: rates.difference(name, country, other) if other else None for name in seen}
        seen = {n: s for n, s in seen.items() if not (own := apart[n]) or own.favours == country}
        worth = {name: _worth(one, apart[name], country) for name, one in seen.items()}
        found = [
            (worth[name], match)
            for name, one in (seen.items() if self._shows_guide else ())
            if (match := _fact(one, apart[name], country, other))
        ]
        for book in (self.books or ()) if seen else ():
            clues = book.clue_set
            for row, spoken in book.attached(country).items():
                if not (sightings := _sightings(spoken, seen)):
                    continue
                if len(spoken.other_words) > _FEW_OTHER_WORDS and not self._is_alike(
                    tally, book, country, row
                ):
                    continue
                one, clue = max(sightings, key=lambda own: worth[own.thing]), clues.clues[row]
                separates = bool(apart[one.thing]) and other not in clue.countries
                chance = min(own.chance for own in sightings)
                match = Match(
                    clue, clues.label, chance, book in moved, seen=one, separates=separates
                )
                # A source that the user chose comes before the guide, and few words before many.
                bonus = 2 * (clues.label != facts.GUIDE.label) - 0.1 * (1 + len(spoken.other_words))
                found.append((worth[one.thing] + bonus, match))
        return [match for _, match in sorted(found, key=lambda pair: -pair[0])]

    def _is_alike(self, tally: Tally, book: ClueBook, country: str, row: int) -> bool:
        rows, vectors = book.about(country) or (np.zeros(0), np.zeros(0))
        return bool(self._scores(tally, vectors[rows == row])[1][0] >= self._bar(tally))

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
            attached = book.attached(country).get(row) if self.detected else None
            # A user's sentence often lists more than detectors find. The guide's are short.
            is_own = book.clue_set.label != facts.GUIDE.label
            if steps >= least and (not attached or (is_own and self._is_open(attached, seen))):
                clues, chance = book.clue_set, float(1 / (1 + np.exp(0.7 - steps)))
                yield Match(
                    clues.clues[row], clues.label, chance, book in moved, steps >= 1, vector
                )

    def _is_open(self, spoken: Spoken, seen: Seen) -> bool:
        """Whether the detectors leave it undecided: they see a part of it, or know none of it."""
        found = [any(name in seen for name in names) for names in spoken.things]
        is_known = any(name in self.detected for names in spoken.things for name in names)
        return not is_known or (any(found) and not all(found))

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


def _worth(one: Sighting, apart: Difference | None, country: str) -> float:
    """What tells the two countries apart comes first, and then what is typical."""
    telling = (
        10 + min(math.log(apart.times), 3) if apart else 6 * rates.is_typical(one.thing, country)
    )
    return 10 * one.chance + telling


def _fact(one: Sighting, apart: Difference | None, country: str, other: str | None) -> Match | None:
    """What the vocabulary says of it. That it merely occurs there is told for want of better."""
    is_clear = bool(apart) or rates.is_typical(one.thing, country)
    if not (is_clear or rates.level_of(one.thing, country)):
        return None
    meaning = apart.meaning if apart else _where_common(one.thing, country, other)
    clue = facts.as_clue(one.thing, meaning, [country])
    return Match(
        clue, facts.GUIDE.label, one.chance, False, is_clear, seen=one, separates=bool(apart)
    )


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
