"""The fitted numbers that turn evidence into honest probabilities, and the files that hold them."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from geoclue import progress, storage
from geoclue.arrays import Floats
from geoclue.atlas.places import Atlas
from geoclue.encoding.encoder import Encoder
from geoclue.encoding.texts import logit_scale
from geoclue.errors import DataError
from geoclue.locating import prompts

FORMAT = 1
SHIPPED_FILE = "calibration.json"
RADIUS_COVERAGE = 0.8


@dataclass(frozen=True)
class Calibration:
    setup: str
    """Names the encoder, atlas, prompts and trained model that it belongs to."""
    weights: dict[str, dict[str, float]]
    """For each kind of scene, the weight of each kind of evidence."""
    temperature: float = 1.0
    """Divides the summed evidence."""
    uses_street_head: bool = False
    radius_shares: dict[str, float] = field(default_factory=dict)
    """By kind of scene, the share of belief whose radius holds the true spot 8 times in 10."""
    verdicts: dict[str, list[float]] = field(default_factory=dict)
    """For a claimed country and town, the ratio that is unlikely and the support that is enough."""
    overlap: float = 0.8
    """The part of their evidence that different views of one spot share."""
    model_weights: list[float] = field(default_factory=lambda: [1.0, 0.0])
    """Among a trained model's countries, the weights of its scores and of the other evidence."""
    clue_sources: dict[str, str] = field(default_factory=dict)
    """The revision of each source whose clues were fitted as evidence."""
    clue_bar: float | None = None
    """The least score of a clue that is shown."""
    fitted_on: dict[str, int] = field(default_factory=dict)
    """Photos by data set; empty for a calibration that was never fitted."""
    typical_photo: list[float] = field(default_factory=list)
    """The photos' mean embedding, to tell the clues that match everything."""

    def radius_share(self, scenes: Floats) -> float:
        """For a photo with these probabilities of each kind of scene, and last of none."""
        shares = [self.radius_shares.get(scene, RADIUS_COVERAGE) for scene in prompts.SCENES]
        return float(scenes @ [*shares, RADIUS_COVERAGE])

    def save(self, path: Path | None = None) -> Path:
        """Without a path, it is stored where later runs with the same set-up will use it."""
        path = path or _user_file(self.setup)
        with storage.replacing(path) as draft:
            draft.write_text(json.dumps({"format": FORMAT} | asdict(self), indent=1) + "\n")
        return path


def setup_of(encoder: Encoder, atlas: Atlas, model: str | None = None) -> str:
    """`model` is a trained model's revision."""
    return storage.fingerprint(encoder.key, atlas.key, prompts.VERSION, *filter(None, [model]))


def choose(encoder: Encoder, atlas: Atlas, model: str | None = None) -> Calibration:
    """The user's own calibration for this set-up, else the encoder's, else one never fitted."""
    setup = setup_of(encoder, atlas, model)
    if (own := _user_file(setup)).exists():
        calibration = _read(own)
        progress.notice(f"Using your calibration on {', '.join(calibration.fitted_on)}: {own}")
        return calibration
    if model:
        return choose(encoder, atlas)
    shipped = encoder.shipped_file(SHIPPED_FILE)
    if shipped and (calibration := _read(shipped)).setup == setup:
        return calibration
    return unfitted(encoder, atlas)


def unfitted(encoder: Encoder, atlas: Atlas) -> Calibration:
    """The model's own logit scale, shared between a place's name and its country's."""
    scale = logit_scale(encoder) if encoder.text else 0.0
    weights = {"place name": 0.6 * scale, "country name": 0.4 * scale, "photos": 1.0}
    return Calibration(setup_of(encoder, atlas), dict.fromkeys(prompts.SCENES, weights))


def _user_file(setup: str) -> Path:
    return storage.folder("data") / "calibrations" / f"{setup}.json"


def _read(path: Path) -> Calibration:
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored.pop("format")) != FORMAT:
            raise DataError(f"{path} has format {version}, which needs a newer geoclue.")
        calibration = Calibration(**stored)
        numbers = [w for scene in prompts.SCENES for w in calibration.weights[scene].values()]
        if not all(map(math.isfinite, [*numbers, math.log(calibration.temperature)])):
            raise ValueError("a weight is not a number")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise DataError(f"{path} is damaged ({error}); remove it or calibrate again.") from error
    return calibration
