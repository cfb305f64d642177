"""The fitted numbers that turn evidence into honest probabilities, and the files that hold them."""

import json
import math
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from geoclue import progress, storage
from geoclue.arrays import Floats
from geoclue.atlas.places import Atlas
from geoclue.encoding import prompts
from geoclue.encoding.encoder import Encoder
from geoclue.errors import DataError, UsageError

FORMAT = 2
SHIPPED_FILE = "calibration.json"
BUILT_IN = "built-in"
RADIUS_COVERAGE = 0.8
_FORMAT_1_NAMES = (
    "place name", "region name", "country name", "climate", "countryside", "likeness to any photo",
)  # fmt: skip


@dataclass(frozen=True)
class Calibration:
    setup: str
    """Names the encoder, atlas, prompts and trained model that it belongs to."""
    weights: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each kind of scene, the weight of each column of evidence."""
    sources: dict[str, str] = field(default_factory=dict)
    """The revision of each source of evidence that it was fitted with."""
    name: str = ""
    """Empty for one that was never fitted."""
    temperature: float = 1.0
    """Divides the summed evidence."""
    radius_shares: dict[str, float] = field(default_factory=dict)
    """By kind of scene, the share of belief whose radius holds the true spot 8 times in 10."""
    verdicts: dict[str, list[float]] = field(default_factory=dict)
    """By level of a claim, the ratio that is unlikely, and the least one for support."""
    least_beliefs: dict[str, float] = field(default_factory=dict)
    """For the same, the share of the belief that a claim needs for support."""
    verdict_errors: dict[str, float] = field(default_factory=dict)
    """The share of each kind of verdict that was wrong, with as many false claims as true."""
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
    general: Calibration | None = None
    """What may apply unasked: the standard weights, with only how much to doubt them fitted."""

    @property
    def typical(self) -> Floats | None:
        return np.array(self.typical_photo, np.float32) if self.typical_photo else None

    def radius_share(self, scenes: Floats) -> float:
        """For a photo with these probabilities of each kind of scene, and last of none."""
        shares = [self.radius_shares.get(scene, RADIUS_COVERAGE) for scene in prompts.SCENES]
        return float(scenes @ [*shares, RADIUS_COVERAGE])

    def save(self, path: str | Path | None = None) -> Path:
        """Without a path, it is stored where later runs find it by its name."""
        path = Path(path or _folder() / f"{self.name}-{self.setup}.json")
        with storage.replacing(path, is_result=True) as draft:
            draft.write_text(json.dumps({"format": FORMAT} | asdict(self), indent=1) + "\n")
        return path


def column_name(source: str, column: str) -> str:
    return f"{source}: {column}" if column else source


def name_from(text: str) -> str:
    """As it can be typed, and be part of a file's name."""
    name = "-".join(re.findall(r"\w+", text.lower()))[:60]
    return "mine" if name in ("", BUILT_IN) else name


def setup_of(encoder: Encoder, atlas: Atlas, model: str | None = None) -> str:
    """`model` is a trained model's revision."""
    return storage.fingerprint(encoder.key, atlas.key, prompts.VERSION, *filter(None, [model]))


def choose(encoder: Encoder, atlas: Atlas, model: str | None, asked: str | None) -> Calibration:
    """A user's own expects photos from where theirs were taken, so it applies only when `asked`."""
    setups = list(dict.fromkeys([setup_of(encoder, atlas, model), setup_of(encoder, atlas)]))
    if asked not in (None, BUILT_IN):
        return _asked_for(str(asked), setups)
    built_in = standard(encoder, atlas)
    for setup in setups:
        if asked or (built_in.name and built_in.setup == setup):
            break
        stored = _stored(setup)
        if general := next((one.general for one in stored if one.general), None):
            return general
        if stored:
            progress.notice(f"To use your calibration, add --calibration {stored[0].name}")
    return built_in


def standard(encoder: Encoder, atlas: Atlas) -> Calibration:
    """The one that ships with the encoder, if it is for this atlas."""
    shipped = encoder.bundle.path(SHIPPED_FILE)
    if shipped and (calibration := read(shipped)).setup == setup_of(encoder, atlas):
        return replace(calibration, name=BUILT_IN)
    return Calibration(setup_of(encoder, atlas))


def read(path: Path) -> Calibration:
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored.pop("format")) not in (1, FORMAT):
            raise DataError(f"{path} has format {version}, which needs a newer geoclue.")
        return _checked(_from_format_1(stored) if version == 1 else stored)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise DataError(f"{path} is damaged ({error}); remove it or calibrate again.") from error


def _checked(stored: dict[str, Any]) -> Calibration:
    general = stored.pop("general")
    one = Calibration(**stored, general=general and _checked(general))
    numbers = [weight for scene in one.weights.values() for weight in scene.values()]
    numbers += [math.log(one.temperature), one.overlap, one.clue_bar or 0, *one.typical_photo]
    numbers += [*one.model_weights, *one.radius_shares.values()]
    numbers += [*one.least_beliefs.values(), *one.verdict_errors.values()]
    numbers += [high - low for low, high in one.verdicts.values()]
    if not all(map(math.isfinite, numbers)):
        raise ValueError("a weight is not a number")
    return one


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It named neither itself nor its sources, and weighed all guide files as one."""
    clues, sources = stored["clue_sources"], {"popularity": ""}
    for scene, old in stored["weights"].items():
        new = {
            column_name("names" if name in _FORMAT_1_NAMES else "popularity", name): weight
            for name, weight in old.items()
            if not name.startswith("clues: ")
        }
        for source in clues:
            names = (f"clues: {name}" for name in (source.lower().partition(":")[0], "guidebook"))
            new[f"clues: {source}"] = next((old[name] for name in names if name in old), 0.0)
        stored["weights"][scene] = new
        sources |= {"names": "shipped" * ("countryside" in old)} if "place name" in old else {}
    sources |= {"clues": "+".join(sorted(clues.values()))} if clues else {}
    sources |= {"streets": ""} if stored.pop("uses_street_head") else {}
    name = name_from(" ".join(stored["fitted_on"]))
    return stored | {"name": name, "sources": sources, "general": None}


def _asked_for(asked: str, setups: list[str]) -> Calibration:
    if (path := Path(asked).expanduser()).is_file():
        named = [read(path)]
    else:
        stored = _stored()
        if not (named := [one for one in stored if one.name == name_from(asked)]):
            known = ", ".join(dict.fromkeys([BUILT_IN, *(one.name for one in stored)]))
            raise UsageError(
                f"There is no calibration or file named {asked!r}. There are: {known}."
            )
    for setup in setups:
        if fitting := next((one for one in named if one.setup == setup), None):
            # Format 1 shows only by its set-up that it was fitted with a model.
            with_model = {"model": ""} if setup != setups[-1] else {}
            return replace(fitting, sources=fitting.sources | with_model)
    raise UsageError(
        f"The calibration {asked} was fitted for another encoder, model or list of places. Use "
        f"those, calibrate again, or give --calibration {BUILT_IN}."
    )


def _stored(setup: str = "") -> list[Calibration]:
    """The newest first. A damaged one costs only itself."""
    found = []
    for path in sorted(_folder().glob(f"*{setup}.json"), key=lambda p: -p.stat().st_mtime_ns):
        try:
            found += [] if path.name.startswith(".") else [read(path)]
        except DataError as error:
            progress.notice(str(error))
    return found


def _folder() -> Path:
    return storage.folder("data") / "calibrations"
