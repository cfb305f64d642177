"""Fit how far an album's photos count, for each shipped encoder: `build_album.py DATA`."""

import io
import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

import geoclue
from geoclue.arrays import Floats, softmax
from geoclue.datasets.dataset import Labelled
from geoclue.observation import PartlyRead
from geoclue_album import likeness
from geoclue_album.index import Index, entry_of
from geoclue_album.likeness import Neighbours

ENCODERS, COPIES, PULL = ("siglip2-large", "siglip2"), 160, 0.005
# How much each kind of case counts. Harm to unrelated photos is to be feared most.
IMPORTANCE = {"own": 1.0, "unrelated": 2.0, "copy": 1.0}


@dataclass(frozen=True)
class Case:
    kind: str
    photo: Labelled
    read: PartlyRead
    album: Index


def cases(locator: geoclue.Locator, data: Path, split: str) -> Iterator[Case]:
    """A photographer's own album, somebody else's, and one that holds the photo's original."""
    dice = random.Random(0)
    flickr = list(geoclue.read_dataset(data / "im2gps3k", split).photos)
    towns = geoclue.read_dataset(data / "street-towns")
    streets, other_streets = list(towns.only(split).photos), list(towns.only("train").photos)
    everything = flickr + streets + other_streets
    read: dict[Labelled, Any] = dict(
        zip(everything, locator.read_files([[p.file] for p in everything]), strict=True)
    )
    entries = {p: entry_of(one.photo, p.position) for p, one in read.items() if p.position}
    groups = defaultdict(list)
    for photo in flickr:
        groups[photo.group].append(photo)

    def album(photos: Sequence[Labelled]) -> Index:
        return Index.of([entries[photo] for photo in photos])

    for photo in flickr + streets:
        if own := [one for one in groups.get(photo.group, ()) if one != photo]:
            yield Case("own", photo, read[photo], album(own))
        strangers = [one for one in flickr if one.group != photo.group]
        choices = [groups[dice.choice(strangers).group], dice.sample(strangers, 500), other_streets]
        yield Case("unrelated", photo, read[photo], album(dice.choice(choices)))
    originals = dice.sample(flickr + streets, COPIES)
    copies = locator.read_files([[copy_of(photo.file, dice)] for photo in originals])
    for photo, copy in zip(originals, copies, strict=True):
        assert isinstance(copy, PartlyRead)
        around = dice.choice([groups.get(photo.group, streets), dice.sample(flickr + streets, 500)])
        yield Case("copy", photo, copy, album(list(dict.fromkeys([photo, *around]))))


def copy_of(file: str, dice: random.Random) -> geoclue.InMemory:
    """With 70 to 100% of each side, and compressed again."""
    picture = Image.open(file).convert("RGB")
    width, height = (round(side * dice.uniform(0.7, 1)) for side in picture.size)
    left, top = dice.randint(0, picture.width - width), dice.randint(0, picture.height - height)
    cropped = picture.crop((left, top, left + width, top + height))
    cropped.save(saved := io.BytesIO(), "JPEG", quality=dice.randint(40, 90))
    return geoclue.InMemory(f"copy of {file}", saved.getvalue())


def examples(locator: geoclue.Locator, data: Path) -> list[tuple[Floats, Floats, Floats, float]]:
    """Measures, the belief that is right with each neighbour and without any, and importance."""
    atlas, rows = locator.atlas, []
    for case in cases(locator, data, "val"):
        [tally], album = locator.observer.tallies_of([case.read.photo]), case.album
        belief, alike = softmax(tally.total), album.likeness(case.read.photo.vector[None])[:, 0]
        positions = np.c_[album.rows["lat"], album.rows["lon"]]
        found = Neighbours.of(alike, positions, belief, tally.views.scene.street_share, atlas)
        assert case.photo.position
        km = atlas.km_from(*case.photo.position)
        near = km <= max(25.0, float(km.min())), km <= 250, atlas.in_countries([case.photo.country])
        right = np.column_stack(near).astype(np.float32)
        missing = (0, likeness.NEIGHBOURS - len(found.numbers)), (0, 0), (0, 0)
        measures, with_each = (
            np.pad(own, missing) for own in (found.measures, found.beliefs @ right)
        )
        rows.append((measures, with_each, belief @ right, IMPORTANCE[case.kind]))
    return rows


def fit(rows: Sequence[tuple[Floats, Floats, Floats, float]]) -> Floats:
    measures, with_each, without, importance = (
        torch.tensor(np.array(own)).float() for own in zip(*rows, strict=True)
    )
    is_there = measures[..., 0] > 0
    mean, spread = measures[is_there].mean(dim=0), measures[is_there].std(dim=0)
    mean[0], spread[0] = 0, 1
    weights = torch.zeros(measures.shape[2:], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        odds = ((measures - mean) / spread * weights).sum(dim=3).sub(4).clamp(
            max=6
        ).exp() * is_there
        mixed = (without + (odds[..., None] * with_each).sum(dim=(1, 2))) / (
            1 + odds.sum(dim=(1, 2))
        )[:, None]
        total = (
            -importance @ (mixed + 1e-6).log().mean(dim=1) / len(mixed)
            + PULL * weights.square().mean()
        )
        total.backward()  # type: ignore[no-untyped-call]
        return total.detach()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    plain = weights.detach() / spread
    plain[:, 0] -= 4 + plain @ mean
    return plain.double().numpy().round(3)


if __name__ == "__main__":
    fitted = {}
    for locator in map(geoclue.Locator, ENCODERS):
        fitted[locator.resources.embedder.encoder.key] = fit(
            examples(locator, Path(sys.argv[1]))
        ).tolist()
    likeness.WEIGHTS.write_text(json.dumps(fitted) + "\n")
