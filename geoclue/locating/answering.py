"""Puts an answer together from a weighed photo."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from geoclue import __version__
from geoclue.clues.books import ClueBook
from geoclue.clues.explaining import Matcher, choose
from geoclue.locating import claims, remarks
from geoclue.locating.answer import Answer, MadeWith, ShownClue, UnderstoodPrior, Verification
from geoclue.locating.claims import Claim
from geoclue.locating.weighed import Weighed

if TYPE_CHECKING:
    from geoclue.locating.locator import Locator

_LEAST_RIVAL = 0.02
# In log-odds between two countries. Less than this, and the clues did not move the answer.
_LEAST_PUSH = 0.1


@dataclass(frozen=True)
class Answerer:
    locator: Locator
    books: list[ClueBook]
    """The clues to show."""
    top: int

    def answer(self, weighed: Weighed, claim: Claim | None) -> Answer:
        belief, fitted = weighed.belief, self.locator.calibration
        encoder = self.locator.towers.encoder
        has_its_clues = len(self.locator.reader.clue_books) == len(fitted.clue_sources)
        calibrated = bool(fitted.fitted_on) and has_its_clues
        doubt = remarks.on_little_evidence(weighed)
        warnings = [
            doubt,
            remarks.on_overruled_photo(weighed),
            not calibrated and remarks.NOT_CALIBRATED,
        ]
        answer = Answer(
            file=weighed.photo.file,
            calibrated=calibrated,
            informative=doubt is None,
            warnings=[warning for warning in warnings if isinstance(warning, str)],
            countries=belief.countries(self.top),
            regions=belief.regions(self.top),
            places=belief.places(self.top),
            pin=belief.pin(fitted.radius_share),
            clues=self._clues_on_claim(weighed, claim) if claim else self._clues(weighed),
            priors=[UnderstoodPrior(s.given, s.understood) for s in weighed.knowledge.statements],
            metadata=weighed.photo.metadata,
            made_with=MadeWith(__version__, encoder.name, encoder.revision),
        )
        if claim is None:
            return answer
        levels = claims.judge(claim, weighed, fitted)
        verdict = levels[claim.levels[-1].kind].verdict
        return Verification(**vars(answer), claim=claim.understood, verdict=verdict, levels=levels)

    def matcher(self, weighed: Weighed) -> Matcher:
        assert weighed.photo.vector is not None
        typical = self.locator.calibration.typical_photo
        return Matcher(weighed.photo.vector, typical, weighed.evidence.likeness_to_close_up)

    def _clues(self, weighed: Weighed) -> list[ShownClue]:
        leader, *others = weighed.belief.countries(2)
        rival = others[0].code if others else None
        shown = self._clues_for(weighed, leader.code, rival, self.books, leads=True)
        if rival and others[0].probability >= _LEAST_RIVAL:
            shown += self._clues_for(weighed, rival, leader.code, self.books, leads=False)
        return shown

    def _clues_on_claim(self, weighed: Weighed, claim: Claim) -> list[ShownClue]:
        """Only those that moved the belief between the claimed country and its best alternative."""
        claimed = claim.named.country
        rival = next((c.code for c in weighed.belief.countries(2) if c.code != claimed), None)
        if claimed is None or rival is None:
            return []
        shown = []
        for country, other in ((claimed, rival), (rival, claimed)):
            books = self._moved(weighed, country, other)
            shown += self._clues_for(weighed, country, other, books, leads=False)
        return shown

    def _clues_for(
        self, weighed: Weighed, country: str, other: str | None, books: list[ClueBook], leads: bool
    ) -> list[ShownClue]:
        if weighed.evidence.is_blank:
            return []
        matches = self.matcher(weighed).matches(books, country)
        if not leads:  # What both countries share does not speak for the one against the other.
            matches = [m for m in matches if other not in m.book.clue_set.clues[m.row].countries]
        bar = self.locator.calibration.clue_bar
        # With no fitted bar, a clue must beat every general description of a scene: few do.
        bar = weighed.evidence.likeness_to_scene if bar is None else bar
        moved = self._moved(weighed, country, other) if other else []
        return choose(matches, bar, country, moved, leads)

    def _moved(self, weighed: Weighed, country: str, other: str) -> list[ClueBook]:
        """The shown books whose evidence raised `country` against `other`."""
        numbers = weighed.belief.atlas.country_number
        pushes = {
            item.name: self.locator.scales.weight(item.name, weighed.evidence)
            * (item.values[numbers[country]] - item.values[numbers[other]])
            for item in weighed.evidence.items
            if item.by is self.locator.atlas.country
        }
        counted = [book for book in self.books if book in self.locator.reader.clue_books]
        return [book for book in counted if pushes[book.evidence_name] >= _LEAST_PUSH]
