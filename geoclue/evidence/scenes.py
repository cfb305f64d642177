"""What kind of scene a photo shows, and how much each of its views counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoclue.arrays import Floats, softmax
from geoclue.encoding import prompts

_SHARPNESS = 100  # About what CLIP-like models are trained with.
# In cosines. A photo unlike every scene described can resemble "blank" more by up to about 0.04;
# blank images, noise and pages of text do so by 0.065 and more.
_BLANK_LEAD = 0.05
# In cosines: above the first, two views begin to repeat each other; at the second they are one.
_ALIKE, _SAME = 0.9, 0.98


@dataclass(frozen=True)
class Scene:
    kinds: Floats
    """The probability of each of `prompts.SCENES`, and last of showing no scene."""
    likeness_to_scene: float = 0.0
    """The cosine of the best general description."""
    likeness_to_close_up: float = 0.0
    """The same for the descriptions of a close-up or a blank, which show no surroundings."""

    @property
    def is_blank(self) -> bool:
        return bool(self.kinds[-1] > 0.5)

    @property
    def street_share(self) -> float:
        """The probability that it was taken from a road or a street."""
        return float(self.kinds[:2].sum())

    @property
    def is_close_up(self) -> bool:
        return bool(self.kinds[list(prompts.SCENES).index("close")] > 0.8)


def read_scenes(embeddings: Floats, wordings: Floats | None) -> list[Scene]:
    """`wordings` embeds the scenes' descriptions. Without a text side, each kind is as likely."""
    if wordings is None:
        even = np.append(softmax(np.zeros(len(prompts.SCENES), np.float32)), np.float32(0))
        return [Scene(even)] * len(embeddings)
    likeness = embeddings @ wordings.T
    *starts, first_blank = np.cumsum([0, *map(len, prompts.SCENES.values())])
    scenic, blank = np.split(likeness, [first_blank], axis=1)
    lead = blank.max(axis=1, keepdims=True) - scenic.max(axis=1, keepdims=True)
    is_blank = 0.5 + 0.5 * np.tanh(_SHARPNESS * (lead - _BLANK_LEAD))
    kinds = np.add.reduceat(softmax(_SHARPNESS * scenic), starts, axis=1)
    kinds = np.hstack([(1 - is_blank) * kinds, is_blank])
    best, close = likeness.max(axis=1), likeness[:, starts[-1] :].max(axis=1)  # "close" is last.
    return list(map(Scene, kinds, best.tolist(), close.tolist(), strict=True))


@dataclass(frozen=True)
class Blend:
    """The views of one spot, taken as one without counting the same evidence twice."""

    embeddings: Floats
    scene: Scene
    shares: Floats
    gain: float = 1.0
    """How many independent views they are worth."""

    @classmethod
    def of(cls, embeddings: Floats, scenes: Sequence[Scene], overlap: float) -> Blend:
        """`overlap` is the part of their evidence that different views of one spot share."""
        if len(scenes) == 1:
            return cls(embeddings, scenes[0], np.ones(1, np.float32))
        repeats = np.clip((embeddings @ embeddings.T - _ALIKE) / (_SAME - _ALIKE), 0, 1).sum(axis=1)
        shows = np.array([not scene.is_blank for scene in scenes])
        counts = (shows if shows.any() else ~shows) / repeats
        shares, distinct = counts / counts.sum(), max(float(counts.sum()), 1)
        scene = Scene(*(shares @ [vars(one)[name] for one in scenes] for name in vars(scenes[0])))
        return cls(embeddings, scene, shares, distinct / (1 + (distinct - 1) * overlap))

    def one_row(self, values: Floats) -> Floats:
        """One row from a row for each view. A single row speaks of them all, and stays as it is."""
        if values.ndim == 1:
            return values
        if len(values) != len(self.shares):  # At another size, other frames count as repeats.
            return self.gain * values.mean(axis=0)
        blended: Floats = values[0] if len(values) == 1 else self.gain * (self.shares @ values)
        return blended
