"""The script of signs, and their language by its letters and words."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from geoclue import Atlas, Evidence, Floats, Line, Writing, fold
from geoclue_text import languages, lexicon
from geoclue_text.languages import LANGUAGES, Language, favouring, in_countries
from geoclue_text.ordinary import BRANDS, WORLDWIDE
from geoclue_text.passages import Passage, cite, either, evidence, is_typed, script_of

# Strengths are in nats: how much likelier each makes the places where it is usual.
_SCRIPT, _SCRIPT_ALONE = 3.5, 2.5  # The second for one line of which no word could be read.
_SIGN_WORD, _ENDING, _LONG_WORD, _SHORT_WORD = 2.5, 2.0, 1.2, 0.6
_RARE_LETTER, _LETTER, _BORROWED_LETTER = 2.5, 1.5, 0.6
_LEAST, _MOST = 1.0, 4.0  # For a language, from all its words together.
_LIKE_WINDOWS = set("一二三口日曰田目回品中十丨川工王皿四冂门門卜人八")
# A Chinese or Japanese character that one of these cannot encode is not written there.
_CHARACTER_SETS = {
    "gb2312": ("simplified Chinese", ["CN", "SG", "MY"]),
    "big5hkscs": ("traditional Chinese", ["TW", "HK", "MO"]),
    "shift_jis": ("Japanese", ["JP"]),
}
_CJK = ("cjk", "hiragana", "katakana")
_SHOWN_LETTERS = 30
_MISTAKEN = 0.15  # How often a script that could not be read is one of those that look like it.
_ALIKE = (
    ("cyrillic", "greek"), ("thai", "lao", "khmer", "myanmar", "sinhala"),
    ("devanagari", "bengali", "gurmukhi", "gujarati"),
    ("tamil", "malayalam", "telugu", "kannada", "sinhala"),
)  # fmt: skip


def of_script(lines: Sequence[Line], atlas: Atlas) -> Evidence | None:
    """Latin letters are on signs everywhere."""
    by_script = defaultdict[str, list[Line]](list)
    for line in lines:
        found = {script_of(c) for c in line.text if c.isalpha()} or {line.script or "latin"}
        for script in {"cjk" if one in _CJK else one for one in found} - {"latin"}:
            if script in languages.SCRIPTS and (script != "cjk" or _is_surely_cjk(line)):
                by_script[script].append(line)
    weights, cited = [], list[Writing]()
    for script, own in sorted(by_script.items()):
        fit, name = languages.by_region(languages.written_in(script)), languages.script_name(script)
        # A letter or two may be made out in any script.
        is_read = any(is_typed(line) or sum(map(str.isalpha, line.text)) > 2 for line in own)
        if script == "cjk":
            fit, name = _by_characters("".join(line.text for line in own), fit)
        elif not is_read:
            alike = [one for group in _ALIKE if script in group for one in group]
            others = [language for one in alike for language in languages.written_in(one)]
            fit = np.maximum(fit, _MISTAKEN * languages.by_region(others)) if others else fit
        weights.append(favouring(fit, _SCRIPT if own[1:] or is_read else _SCRIPT_ALONE))
        longest = max(own, key=lambda line: len(line.text))
        words = [word for word in longest.text.split() if any(map(str.isalpha, word))]
        cited.append(cite(longest, _first_few(words), name))
    if not weights:
        return None
    note = " and ".join(one.understood for one in cited)
    return evidence("script", np.sum(weights, axis=0), atlas.region, note, cited)


def of_language(passages: Sequence[Passage], atlas: Atlas) -> Evidence | None:
    """A word counts once, by the most telling thing about it."""
    counted = defaultdict[Language, dict[str, tuple[float, Line, str]]](dict)
    for passage in passages:
        for word in passage.words:
            own = dict[Language, tuple[float, str]]()
            for found, strength, what in _telling(word):
                own |= {one: max(own.get(one, (0, "")), (strength, what)) for one in found}
            for language, (strength, what) in own.items():
                counted[language][what] = strength, passage.line, word
    scores = {one: sum(found[0] for found in own.values()) for one, own in counted.items()}
    if (best := max(scores.values(), default=0)) < _LEAST:
        return None
    scale, leaders = min(1, _MOST / best), [one for one in scores if scores[one] > best - 0.5]
    weights = np.max([favouring(one.by_region, scale * scores[one]) for one in scores], axis=0)
    leaders.sort(key=lambda one: -float(one.by_region[atlas.region] @ atlas.photos))
    name = either((one.name for one in leaders), "languages")
    strongest = sorted(counted[leaders[0]].values(), key=lambda found: -found[0])
    cited = (cite(line, word, name) for _, line, word in strongest[:3])
    return evidence("language", weights, atlas.region, f"words in {name}", cited)


def _telling(word: str) -> Iterator[tuple[list[Language], float, str]]:
    """The languages that something about it speaks for, how strongly, and what that is."""
    lowered, folded = word.replace("İ", "ı").lower(), fold(word)  # Only Turkic has either letter.
    if folded in BRANDS or folded in WORLDWIDE:
        return
    words, endings, letters = _tables()
    # Capitals often go without accents. Two letters may be the start of anything.
    if found := words.get(lowered) or words.get(word.lower()) or (folded[5:] and words.get(folded)):
        yield found, _SIGN_WORD if len(folded) > 2 else _SHORT_WORD, folded
    elif found := [LANGUAGES[code] for code in lexicon.languages_of(folded)]:
        yield found, _LONG_WORD if len(folded) > 6 else _SHORT_WORD, folded
    if ending := street_ending(folded):
        yield endings[ending], _ENDING, folded
    if own := sorted(set(lowered) & letters.keys()):
        found = [one for one in letters[own[0]] if all(one in letters[c] for c in own)]
        strength = _RARE_LETTER if len(found) <= 2 else _LETTER
        is_weak = own == ["é"] or (len(word) < 3 and word.isupper())
        yield found, _BORROWED_LETTER if is_weak else strength, "".join(own)


def street_ending(folded: str) -> str | None:
    fitting = (one for one in _tables()[1] if folded.endswith(one) and len(folded) > len(one) + 3)
    return max(fitting, key=len, default=None)


@cache
def _tables() -> tuple[dict[str, list[Language]], ...]:
    """The languages of each word on signs, of each ending and of each letter."""
    words, endings, letters = (defaultdict[str, list[Language]](list) for _ in range(3))
    for language in LANGUAGES.values():
        own = language.listed("streets") + language.listed("words") if language.code != "en" else []
        for word in {*own, *(fold(word) for word in own if len(word) > 5)}:
            words[word].append(language)
        for ending in set(map(fold, language.listed("endings"))):
            endings[ending].append(language)
        for letter in language.entry.get("letters", ""):
            letters[letter].append(language)
    return dict(words), dict(endings), dict(letters)


def _is_surely_cjk(line: Line) -> bool:
    """Windows and railings are read as the simplest characters."""
    letters = {letter for letter in line.text if letter.isalpha() and script_of(letter) in _CJK}
    return is_typed(line) or len(letters - _LIKE_WINDOWS) > 1


def _by_characters(text: str, anywhere: Floats) -> tuple[Floats, str]:
    letters = {letter for letter in text if letter.isalpha() and script_of(letter) in _CJK}
    kana = sum(script_of(letter) != "cjk" for letter in letters)
    misfits = {
        name: sum(not letter.encode(name, "ignore") for letter in letters)
        + kana * (name != "shift_jis")
        for name in _CHARACTER_SETS
    }
    fewest, fit = min(misfits.values()), anywhere.copy()
    for name, (_, countries) in _CHARACTER_SETS.items():
        # The reader now and then takes one form of a character for another.
        fit[in_countries(countries) > 0] *= 0.3 ** (misfits[name] - fewest)
    fitting = [_CHARACTER_SETS[name][0] for name, count in misfits.items() if count == fewest]
    return fit, f"{' or '.join(fitting)} script" if fitting[2:] == [] else languages.script_name(
        "cjk"
    )


def _first_few(words: list[str]) -> str:
    """Only its letters: a number plate may be in any script."""
    own = (
        "".join(c for c in word if not c.isascii() and unicodedata.category(c)[0] in "LM")
        for word in words
    )
    return " ".join(filter(None, own))[:_SHOWN_LETTERS]
