"""The figures of albums and of geotag: `album.py DATA SPLIT`, with the default encoder."""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "weights" / "scripts"))
from build_album import cases

import geoclue
from geoclue import geotagging
from geoclue.evaluation.evaluation import error_km
from geoclue.evaluation.metrics import Outcome, summarise
from geoclue_album.source import Album

locator, outcomes, written = geoclue.Locator(), defaultdict(list), defaultdict(list)
observer, nothing, atlas = locator.observer, locator.understand(), locator.atlas
context = SimpleNamespace(atlas=atlas, encoder=observer.embedder.encoder)
for case in cases(locator, Path(sys.argv[1]), sys.argv[2]):
    with_album = replace(
        observer, sources={**observer.sources, "album": Album(case.album, context)}
    )
    vars(with_album)["weights"] = observer.weights  # They are the same, and slow to make.
    truth, kind = case.photo, f"{case.kind}, {Path(case.photo.file).parents[1].name}"
    for name, own in (("without", observer), ("with", with_album)):
        [seen] = own.observe([case.read], are_many=False)
        belief = seen.tally.belief
        [country], pin = belief.countries(1), belief.pin(0.8)
        rank, km = 1 if country.code == truth.country else np.inf, error_km(truth, pin.lat, pin.lon)
        outcomes[kind, name].append(
            Outcome(truth.group, truth.country, rank, km, country.probability)
        )
        if case.kind == "copy":
            continue
        tagged, values = geotagging.estimate(seen, nothing, 0.9)
        region = atlas.region_of(atlas.nearest(*truth.position, truth.country)).name
        right = {
            "country": rank == 1,
            "region": values.get("photoshop:State") == region,
            "town": km <= 25,
        }
        for level in geotagging.LEVELS:
            is_written = f"geoclue:{level.capitalize()}Probability" in values
            written[case.kind, name, level].append(right[level] if is_written else np.nan)
for key, own in sorted(outcomes.items()):
    figures = summarise(own)
    shown = ("within_25_km", "country_top_1", "calibration_error")
    print(*key, len(own), {name: figures[name].value for name in shown})
for key, own in written.items():
    count = np.isfinite(own).sum()
    print(
        *key,
        f"written for {count} of {len(own)}, and right for {np.nansum(own) / max(count, 1):.1%}",
    )
