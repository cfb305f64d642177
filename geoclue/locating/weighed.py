"""A photo on its way from evidence to an answer."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from geoclue.arrays import Floats
from geoclue.encoding.photos import EmbeddedPhoto
from geoclue.locating.belief import Belief
from geoclue.locating.candidates import everywhere
from geoclue.locating.evidence import PhotoEvidence
from geoclue.locating.knowledge import Knowledge
from geoclue.locating.trained import ModelReading


@dataclass(frozen=True)
class Weighed:
    """The three sums of log-weights that make up a belief."""

    photo: EmbeddedPhoto
    evidence: PhotoEvidence
    knowledge: Knowledge
    background: Floats
    """Where this kind of photo tends to be taken."""
    picture: Floats
    """What this photo shows."""
    model: ModelReading | None = None
    parts: list[PhotoEvidence] = field(default_factory=list)
    """For several files judged together, each view's own evidence."""

    @cached_property
    def unaided(self) -> Floats:
        return self.background + self.picture

    @cached_property
    def known(self) -> Floats:
        """What the user knows."""
        return self.knowledge.log_weights(self.background)

    @cached_property
    def belief(self) -> Belief:
        known = self.unaided + self.known if self.knowledge.statements else self.unaided
        return Belief(self.knowledge.candidates, known)

    @cached_property
    def unaided_belief(self) -> Belief:
        """The belief without what the user knows."""
        if not self.knowledge.statements:
            return self.belief
        return self.believing(self.unaided)

    def believing(self, log_weights: Floats) -> Belief:
        """Over every place, whatever the priors."""
        return Belief(everywhere(self.knowledge.atlas), log_weights)

    def without_priors(self) -> "Weighed":
        if not self.knowledge.statements:
            return self
        return replace(self, knowledge=Knowledge(self.knowledge.atlas, []))
