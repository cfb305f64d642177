"""Languages and scripts, and where they are seen on signs."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from geoclue import Atlas, Country, Floats
from geoclue_priors.weighing import by_country

# The atlas lists the languages that are spoken, the commonest first; signs follow that order.
_FIT_BY_RANK = (1.0, 0.6, 0.4, 0.25)
_ANYWHERE = {"en": 0.25}
_SAME_ON_SIGNS = {"nb": "no", "nn": "no", "cmn": "zh", "yue": "zh", "fil": "tl"}
_SHOWN_SCRIPTS = {"cjk": "Chinese", "myanmar": "Burmese"}


@dataclass(frozen=True)
class Language:
    code: str
    names: list[str]
    scripts: list[str]
    letters: set[str]
    words: set[str]


LANGUAGES = [
    Language(
        code,
        entry["names"].split(),
        entry.get("scripts", "latin").split(),
        set(entry.get("letters", "")),
        set(entry.get("words", "").split()),
    )
    for code, entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
]
SCRIPTS = {script for language in LANGUAGES for script in language.scripts}


def written_in(script: str) -> list[Language]:
    return [language for language in LANGUAGES if script in language.scripts]


def script_name(script: str) -> str:
    return f"{_SHOWN_SCRIPTS.get(script, script.capitalize())} script"


def fit(atlas: Atlas, languages: Collection[Language]) -> Floats:
    """For each place, from 0 to 1: how usual any of these languages is on signs there."""
    codes = {language.code for language in languages}
    least = max(_ANYWHERE.get(code, 0) for code in codes)

    def of_country(country: Country) -> float:
        spoken = [_SAME_ON_SIGNS.get(code, code) for code in country.languages]
        rank = next((rank for rank, code in enumerate(spoken) if code in codes), None)
        return least if rank is None else max(least, _FIT_BY_RANK[min(rank, len(_FIT_BY_RANK) - 1)])

    return by_country(atlas, of_country)
