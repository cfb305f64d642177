"""A data set's statistics and the paper's tables, for a person to read."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from geoclue.reports.layout import bar, columns, heading, padded, wrapped

if TYPE_CHECKING:
    from geoclue.training.ablating import Ablation
    from geoclue.training.statistics import Statistics

_SHOWN_ROWS = 15


def describe(statistics: Statistics) -> str:
    lines = [heading(statistics.dataset), wrapped(_summary(statistics))]
    for title, counts in _tallies(statistics).items():
        rows, most = list(counts.items()), max([1, *counts.values()])
        lines += ["", heading(title)] if rows else []
        for name, count in rows[:_SHOWN_ROWS]:
            lines.append(f"  {padded(name[:36], 36)} {count:>9,}  {bar(count / most)}")
        if rest := rows[_SHOWN_ROWS:]:
            lines.append(f"  and {len(rest)} more, down to {rest[-1][1]:,}")
    return "\n".join(lines) + "\n"


def save_page(statistics: Statistics, path: Path) -> None:
    from geoclue.atlas.places import load_atlas
    from geoclue.reports import maps, page

    lat, lon = np.array(statistics.positions).T
    missing = defaultdict(list)
    for country in sorted(load_atlas().countries, key=lambda one: one.name):
        if country.un_member and country.name not in statistics.by_country:
            missing[country.continent].append(country.name)
    dots = maps.clustered(lat, lon, np.ones(len(lat)), km=100, most=3000)
    pieces = page.whole(
        "statistics.html",
        ["map", "single"],
        missing=dict(sorted(missing.items())),
        statistics=statistics,
        dots=[dot[:3] for dot in dots],
        summary=_summary(statistics),
        tallies=_tallies(statistics),
    )
    page.save(path, pieces)


def describe_ablation(ablation: Ablation) -> str:
    rows = [("Model", "Top 1", "Top 5", "Top 10")]
    for row in ablation.rows:
        spreads = [f" ± {value:.1f}" for value in row.deviation] or [""] * 3
        top_1, top_5, top_10 = (f"{m:.1f}{s}" for m, s in zip(row.mean, spreads, strict=True))
        rows.append((row.name, top_1, top_5, top_10))
    about = (
        f"Right country, % of {ablation.test_photos:,} test photos; mean and deviation over "
        f"{ablation.seeds} seeds, after {ablation.epochs} epochs on "
        f"{ablation.train_photos:,} photos."
    )
    return "\n".join([heading(ablation.dataset), wrapped(about), "", columns(rows), ""])


def _summary(statistics: Statistics) -> str:
    summary = (
        f"{statistics.photos:,} photos of {len(statistics.by_country)} countries, in "
        f"{statistics.groups:,} independent groups; {len(statistics.unusable):,} cannot be used."
    )
    clues = f" On average, {statistics.clues_a_photo:g} clues are about a photo's country."
    return summary + clues * bool(statistics.clues_by_cue)


def _tallies(statistics: Statistics) -> dict[str, dict[str, int]]:
    return {
        "Photos by country": statistics.by_country,
        "Clues by country": statistics.clues_by_country,
        "Clues by cue type": statistics.clues_by_cue,
        "Scenes that contain it, %": statistics.contents,
        "Photos by split": statistics.by_split,
    }
