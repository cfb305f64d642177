"""A photo on its way from evidence to an answer."""

from dataclasses import dataclass
from functools import cached_property

from geoclue.arrays import Floats, softmax
from geoclue.encoding.photos import EmbeddedPhoto
from geoclue.locating.belief import Belief
from geoclue.locating.evidence import PhotoEvidence
from geoclue.locating.knowledge import Knowledge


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

    @cached_property
    def unaided(self) -> Floats:
        return self.background + self.picture

    @cached_property
    def known(self) -> Floats:
        """What the user knows."""
        return self.knowledge.log_weights(self.background)

    @cached_property
    def belief(self) -> Belief:
        return Belief(self.knowledge.atlas, softmax(self.unaided + self.known))

    @cached_property
    def unaided_belief(self) -> Belief:
        """The belief without what the user knows."""
        if not self.knowledge.statements:
            return self.belief
        return Belief(self.knowledge.atlas, softmax(self.unaided))
