"""Languages and scripts, and where they are seen on signs."""

import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from geoclue import Atlas, Floats, load_atlas

# How usual a language is on signs: where some have it, and in a country where only regions do.
_SOME, _OTHER_REGIONS = 0.25, 0.04
_TRAVELLING = 0.02
_SHOWN_SCRIPTS = {"cjk": "Chinese or Japanese", "myanmar": "Burmese", "hangul": "Korean"}
_SHOWN_SCRIPTS |= dict.fromkeys(("hiragana", "katakana"), "Japanese")


@dataclass(frozen=True, eq=False)
class Language:
    """languages.toml describes the entry."""

    code: str
    entry: dict[str, Any]

    def listed(self, field: str) -> list[str]:
        words: list[str] = self.entry.get(field, "latin" * (field == "scripts")).split()
        return words

    @property
    def name(self) -> str:
        return self.listed("names")[0].capitalize()

    @cached_property
    def by_region(self) -> Floats:
        """From 0 to 1: how usual it is on signs."""
        regions = self.entry.get("regions", {})
        anywhere = _SOME if self.code == "en" else _TRAVELLING * self.entry.get("travels", 0)
        some = np.maximum(anywhere, _SOME * in_countries(self.listed("some")))
        fit: Floats = np.maximum(some, _OTHER_REGIONS * in_countries(regions))
        fit[in_countries(self.listed("where")) > 0] = 1
        if regions:
            fit[[one.name in regions.get(one.country, ()) for one in load_atlas().regions]] = 1
        return fit


_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
LANGUAGES = {code: Language(code, entry) for code, entry in _TABLE.items()}
SCRIPTS = {script for language in LANGUAGES.values() for script in language.listed("scripts")}


def written_in(script: str) -> list[Language]:
    return [language for language in LANGUAGES.values() if script in language.listed("scripts")]


def script_name(script: str) -> str:
    return f"{_SHOWN_SCRIPTS.get(script, script.capitalize())} script"


def in_countries(codes: Iterable[str]) -> Floats:
    """For each region, 1 or 0."""
    atlas = load_atlas()
    chosen = np.zeros(len(atlas.countries), np.float32)
    chosen[[atlas.country_number[code] for code in codes]] = 1
    return chosen[atlas.country_of_region]


def by_region(languages: Collection[Language]) -> Floats:
    fit: Floats = np.max([language.by_region for language in languages], axis=0)
    return fit


def fit(atlas: Atlas, languages: Collection[Language]) -> Floats:
    """For each place, from 0 to 1: how usual any of these languages is on signs there."""
    return by_region(languages)[atlas.region]


def favouring(fit: Floats, strength: float) -> Floats:
    """Log-weights that are `strength` where the fit is 1, and 0 where it is 0."""
    weights: Floats = np.log1p(np.expm1(strength) * fit)
    return weights
