"""Puts an answer together from a weighed photo."""

from dataclasses import dataclass, replace
from functools import cached_property

from geoclue import __version__
from geoclue.clues.books import ClueBook
from geoclue.clues.clue import LEAST_PUSH, ShownClue
from geoclue.clues.explaining import Matcher, choose
from geoclue.encoding.photos import WHOLE
from geoclue.locating import claims, remarks
from geoclue.locating.answer import Answer, Looked, MadeWith, UnderstoodPrior, Verification
from geoclue.locating.claims import Claim
from geoclue.locating.engine import Engine
from geoclue.locating.weighed import Weighed
from geoclue.photos.views import Framing

_LEAST_RIVAL = 0.02
_LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Answerer:
    engine: Engine
    books: list[ClueBook]
    """The clues to show."""
    shows_attended: bool = False
    """Whether to show the clues of a trained model too."""
    top: int = 1
    claim: Claim | None = None
    framing: Framing = WHOLE

    def answer(self, weighed: Weighed) -> Answer:
        engine, photo, belief = self.engine, weighed.photo, weighed.belief
        fitted, encoder = engine.calibration, engine.towers.encoder
        doubt = remarks.on_little_evidence(weighed)
        warnings = [
            doubt,
            remarks.on_overruled_photo(weighed),
            remarks.on_overlay(weighed),
            remarks.on_unknown_countries(weighed),
            remarks.on_different_places(weighed, engine.weigher.scales),
            None if self._is_calibrated else remarks.NOT_CALIBRATED,
        ]
        model = engine.trained.name if engine.trained else None
        answer = Answer(
            file=str(photo.file),
            calibrated=self._is_calibrated,
            informative=doubt is None,
            warnings=list(filter(None, warnings)),
            countries=belief.countries(self.top),
            regions=belief.regions(self.top),
            places=belief.places(self.top),
            pin=belief.pin(fitted.radius_share(weighed.evidence.scenes)),
            clues=self._clues_on_claim(weighed, self.claim) if self.claim else self._clues(weighed),
            priors=[UnderstoodPrior(s.given, s.understood) for s in weighed.knowledge.statements],
            metadata=replace(photo.metadata, remark=remarks.on_position(weighed, fitted)),
            made_with=MadeWith(
                __version__,
                encoder.name,
                encoder.revision,
                model,
                fitted.name or None,
                engine.places_name,
            ),
            looked_at=Looked(
                photo.kind,
                len(photo.views),
                photo.left_out,
                str(self.framing.crop) if self.framing.crop else None,
                self.framing.thorough,
            ),
            files=photo.files and [str(file) for file in photo.files],
        )
        if (claim := self.claim) is None:
            return answer
        levels = claims.judge(claim, weighed, fitted)
        verdict = levels[claim.levels[-1].kind].verdict
        return Verification(**vars(answer), claim=claim.understood, verdict=verdict, levels=levels)

    def matcher(self, weighed: Weighed) -> Matcher:
        return Matcher(
            weighed.photo.views,
            self.engine.weigher.reader.typical,
            weighed.evidence.likeness_to_close_up,
        )

    @cached_property
    def _is_calibrated(self) -> bool:
        fitted = self.engine.calibration
        has_its_clues = len(self.engine.weigher.reader.clue_books) == len(fitted.clue_sources)
        has_its_head = self.engine.street_head or not fitted.uses_street_head
        names = self.engine.names
        has_its_names = "countryside" not in fitted.weights["road"] or (names and names.ships)
        is_whole = has_its_clues and has_its_head and has_its_names
        return bool(fitted.fitted_on and is_whole) and fitted.setup == self.engine.setup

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
        if self.shows_attended and self.engine.trained and weighed.model:
            model = self.engine.trained.model
            attended = model.attended(weighed.model.attention, country, other, leads)
            counted = weighed.model.share >= _LEAST_SHARE
            attended = [replace(c, moved_answer=c.moved_answer and counted) for c in attended]
            return [clue for clue in attended if clue.moved_answer or not self.claim]
        matches = self.matcher(weighed).matches(books, country)
        if not leads:  # What both countries share does not speak for the one against the other.
            matches = [m for m in matches if other not in m.book.clue_set.clues[m.row].countries]
        bar = self.engine.calibration.clue_bar
        # With no fitted bar, a clue must beat every general description of a scene: few do.
        bar = weighed.evidence.likeness_to_scene if bar is None else bar
        moved = self._moved(weighed, country, other) if other else []
        return choose(matches, bar, country, moved, leads)

    def _moved(self, weighed: Weighed, country: str, other: str) -> list[ClueBook]:
        """The shown books whose evidence raised `country` against `other`."""
        if weighed.model:  # It decides between its countries, whatever other clues say.
            return []
        numbers = weighed.belief.atlas.country_number
        pushes = {
            item.name: self.engine.weigher.scales.weight(item.name, weighed.evidence)
            * (item.values[numbers[country]] - item.values[numbers[other]])
            for item in weighed.evidence.items
            if item.by is self.engine.atlas.country
        }
        counted = [book for book in self.books if book in self.engine.weigher.reader.clue_books]
        return [book for book in counted if pushes[book.evidence_name] >= LEAST_PUSH]
