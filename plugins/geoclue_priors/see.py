"""What a person can read off a photo: things, and facts about countries."""

import difflib
import re
from collections.abc import Iterator, Sequence

import numpy as np

from geoclue import (
    Atlas,
    Country,
    Floats,
    Prior,
    PriorContext,
    PriorError,
    fold,
    rates_of,
    things_in,
    vocabulary,
)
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
_FILLERS = {"road", "street", "car", "tree", "painted", "visible", "several", "few", "big", "large"}
_LANGUAGES = {
    name: language for language in languages.LANGUAGES.values() for name in language.listed("names")
}


def read(value: str, context: PriorContext, takes_things: bool = True) -> Prior:
    total, understood, atlas = np.zeros(len(context.atlas), np.float32), [], context.atlas
    for part in _parts(value, takes_things):
        denied = bool(_NEGATION.search(fold(part)))
        # "Spanish or Portuguese" is one observation, which either language fits.
        texts = [part] if _things(part) else re.split(r"(?i)\bor\b", part)
        if takes_things and (whole := _things(part)):  # Its name may hold a "without".
            denied = False
            choices = [_weigh(whole, atlas, False)]
        else:
            choices = [
                _weigh(things, atlas, denied)
                if takes_things and (things := _things(_NEGATION.sub("", fold(text))))
                else _observe(fold(text), atlas)
                for text in texts
            ]
        fit = np.max([fit for fit, _ in choices], axis=0)
        total += softly(1 - fit if denied else fit, DOUBT)
        understood.append("not " * denied + " or ".join(words for _, words in choices))
    if not understood:
        raise _unknown(value)
    return Prior(total, f"probably a country with: {'; '.join(understood)}")


def tells_apart(one: Country, other: Country) -> list[str]:
    found = [f"traffic on the {one.drives_on}"] * (one.drives_on != other.drives_on)
    for language in languages.LANGUAGES.values():
        theirs = [*language.listed("where"), *language.listed("some")]
        if (
            language.code != "en"
            and one.code in language.listed("where")
            and other.code not in theirs
        ):
            found.append(f"signs in {language.name}")
    return found + [f"speeds in {one.speed_unit}"] * (one.speed_unit != other.speed_unit)


def _parts(value: str, takes_things: bool) -> Iterator[str]:
    """An "and" divides them, but not that of "black and white kerbs"."""
    for listed in filter(str.strip, re.split(r"[,;]", value)):
        pieces = list(filter(str.strip, re.split(r"(?i)\band\b", listed)))
        while pieces:
            both = "and".join(pieces[:2])
            count = 1 + bool(takes_things and _things(_NEGATION.sub("", fold(both))))
            yield "and".join(pieces[:count])
            del pieces[:count]


def _things(text: str) -> tuple[str, ...]:
    """What the whole text may mean, if it is one thing."""
    spoken = things_in(text)
    is_one = len(spoken.things) == 1 and not set(spoken.other_words) - _FILLERS
    return spoken.things[0] if is_one else ()


def _weigh(things: Sequence[str], atlas: Atlas, denied: bool) -> tuple[Floats, str]:
    """One photo often lacks what is common, so a thing's absence says little."""
    rates = np.max([rates_of(thing) for thing in things], axis=0)
    fit = rates if denied else rates / np.quantile(rates[rates >= rates.mean()], 0.75)
    return np.minimum(fit, 1)[atlas.country], " or ".join(things)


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
    known = [*_LANGUAGES, *languages.SCRIPTS, "mph", *vocabulary()]
    close = [
        *(own[0] for own in things_in(text).things),
        *difflib.get_close_matches(text, known, 1),
    ]
    hint = f'Did you mean "{close[0]}"? ' if close else ""
    return PriorError(
        f"see: does not understand {text!r}. {hint}It takes a thing that `geoclue clues things` "
        "lists, a driving side ('drives on the left'), mph or km/h, a script or a language."
    )
