"""Facts about countries that a person can read off a photo."""

import difflib
import re

import numpy as np

from geoclue import Atlas, Floats, Prior, PriorContext, PriorError, fold
from geoclue_priors.weighing import by_country, softly
from geoclue_text import languages

DOUBT = 0.03
_SCRIPT_WORDS = {
    "han": "cjk",
    "kanji": "cjk",
    "kana": "hiragana",
    "roman": "latin",
    "geez": "ethiopic",
}
_WRITING = {"script", "alphabet", "letters", "characters", "writing"}
_TRAFFIC = re.compile(r"\b(?:driv\w*|traffic|cars?|side|hand)\b")
_UNITS = {
    "mph": {"mph", "mile", "miles"},
    "km/h": {"km", "kmh", "kph", "kilometre", "kilometres", "kilometer", "kilometers", "metric"},
}
_NEGATION = re.compile(r"\b(?:no|not|never|without|doesnt|dont|isnt)\b")
_LANGUAGES = {
    name: language for language in languages.LANGUAGES.values() for name in language.listed("names")
}


def read(value: str, context: PriorContext) -> Prior:
    total, understood = np.zeros(len(context.atlas), np.float32), []
    for part in filter(str.strip, re.split(r"[,;]|\band\b", value, flags=re.IGNORECASE)):
        # "Spanish or Portuguese" is one observation, which either language fits.
        choices = [_observe(fold(text), context.atlas) for text in re.split(r"\bor\b", part)]
        fit = np.max([fit for fit, _ in choices], axis=0)
        denied = bool(_NEGATION.search(fold(part)))
        total += softly(1 - fit if denied else fit, DOUBT)
        understood.append("not " * denied + " or ".join(words for _, words in choices))
    if not understood:
        raise _unknown(value)
    return Prior(total, f"probably a country with: {'; '.join(understood)}")


def _observe(text: str, atlas: Atlas) -> tuple[Floats, str]:
    words = text.split()
    found = []
    sides = [side for side in ("left", "right") if side in words]
    if "wheel" in words or re.search(r"\bhand drive\b|\b[lr]hd\b", text):
        raise PriorError(
            f"see:{text} is about the steering wheel; say which side traffic keeps to."
        )
    if len(sides) == 1 and (len(words) == 1 or _TRAFFIC.search(text)):
        fit = by_country(atlas, lambda country: country.drives_on == sides[0])
        found.append((fit, f"traffic on the {sides[0]}"))
    for unit, spellings in _UNITS.items():
        if spellings & set(re.findall("[a-z]+", text)):
            fit = by_country(atlas, lambda country, unit=unit: country.speed_unit == unit)
            found.append((fit, f"speeds in {unit}"))
    for word in words:
        script = _SCRIPT_WORDS.get(word, "cjk" if word == "chinese" else word)
        if script in languages.SCRIPTS and (word not in _LANGUAGES or _WRITING & set(words)):
            fit = languages.fit(atlas, languages.written_in(script))
            found.append((fit, languages.script_name(script)))
        elif word in _LANGUAGES:
            found.append(
                (languages.fit(atlas, [_LANGUAGES[word]]), f"signs in {word.capitalize()}")
            )
    if not found:
        raise _unknown(text)
    return np.prod([fit for fit, _ in found], axis=0), " and ".join(words for _, words in found)


def _unknown(text: str) -> PriorError:
    close = difflib.get_close_matches(text, [*_LANGUAGES, *languages.SCRIPTS, "mph"], 1)
    hint = f"Did you mean {close[0]}? " if close else ""
    return PriorError(
        f"see: does not understand {text!r}. {hint}It takes "
        "a driving side ('drives on the left'), mph or km/h, a script or a language."
    )
