"""Text that the user read in the photo: its script, letters, words, numbers, domains and towns."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from geoclue import Atlas, Floats, Kind, Prior, PriorContext, find_places, fold, load_atlas
from geoclue_priors import languages
from geoclue_priors.languages import Language
from geoclue_priors.weighing import by_country, softly

# What a misfit keeps. Letters are misread, and an advertisement may come from abroad.
_SCRIPT_DOUBT, _LANGUAGE_DOUBT, _ADDRESS_DOUBT, _TOWN_DOUBT = 0.03, 0.08, 0.03, 0.02
# A road sign names the next town, or a city some hours away.
_TOWN_KM, _ROAD_KM = 40, 250
_MOST_WORDS = 30
_PHONE = re.compile(r"(?:\+|(?<![\d ])00|(?<=[^\d] )00)\s?\(?([1-9][\d\s().-]{0,14})")
_ADDRESS = re.compile(
    r"(?:[\w.+-]+@)?(?:[\w-]+(?=\.)|(?<!\S))(?:\.[\w-]+)*?(\.[A-Za-z]{2,})(?![\w.-]*\w)(?:/\S*)?"
)
_WORLDWIDE_DOMAINS = {".io", ".tv", ".me", ".fm", ".ai", ".ly", ".cc", ".to", ".gg", ".ws"}
# Names of towns somewhere, and of something else on most signs.
_SIGN_WORDS = set(
    """
    police central center centre centro station market park university college airport plaza bank
    union city mobile sale best reading nice split male union orange liberty victory enterprise
    independence mission commerce metro villa marina golden shell total delta north south east
    west hospital street road stop exit open welcome taxi hotel pizza toyota honda bell eagle
    temple church bath spring springs deal normal surprise store
    """.split()
)

Finding = tuple[Floats, str]


def read(value: str, context: PriorContext) -> Prior:
    atlas, text = context.atlas, unicodedata.normalize("NFC", value)
    words = re.findall(r"[^\W\d_]+(?:[-'’][^\W\d_]+)*", _ADDRESS.sub(" ", text))[:_MOST_WORDS]
    findings = [
        *_writing(atlas, words),
        *_dialling_codes(atlas, text),
        *_domains(atlas, text),
        *_towns(atlas, words),
    ]
    total = sum((weights for weights, _ in findings), np.zeros(len(atlas), np.float32))
    found = "; ".join(words for _, words in findings)
    return Prior(total, f"a sign with {found}" if found else "nothing that points to a place")


def _writing(atlas: Atlas, words: list[str]) -> Iterator[Finding]:
    """For each script, the languages that explain most of its telling letters and words."""
    lowered = [word.replace("İ", "ı").lower() for word in words]  # Only Turkic has either letter.
    letters = set("".join(lowered))
    script_of = {c: unicodedata.name(c, "?").split()[0].lower() for c in letters}
    for script in sorted(set(script_of.values()) & languages.SCRIPTS):
        candidates = languages.written_in(script)
        own = {c for c in letters if script_of[c] == script}
        telling = [(own & c.letters) | (set(lowered) & c.words) for c in candidates]
        if most := max(map(len, telling)):
            best = [c for c, found in zip(candidates, telling, strict=True) if len(found) == most]
            shown = ", ".join(sorted(next(found for found in telling if len(found) == most)))
            yield softly(languages.fit(atlas, best), _LANGUAGE_DOUBT), f"{shown} ({_names(best)})"
        if script != "latin":  # Latin letters are on signs everywhere.
            weights = softly(languages.fit(atlas, candidates), _SCRIPT_DOUBT)
            yield weights, languages.script_name(script)


def _names(found: list[Language]) -> str:
    names = [language.names[0].capitalize() for language in found]
    return " or ".join(names) if len(names) <= 4 else f"{len(names)} languages"


def _dialling_codes(atlas: Atlas, text: str) -> Iterator[Finding]:
    # +1 and +7 are divided by the digits that follow. Elsewhere, a territory's longer code is one
    # that its mainland uses too: +44 20 is Tristan da Cunha, and London.
    listed = {code for country in atlas.countries for code in country.calling_codes}
    known = {c for c in listed if c[0] in "17" or not ({c[:2], c[:3]} - {c}) & listed}
    numbers = (re.sub(r"\D", "", match[1]) for match in _PHONE.finditer(text))
    codes = {
        max((c for c in known if number.startswith(c)), key=len, default="") for number in numbers
    }
    if codes := codes - {""}:
        fit = by_country(atlas, lambda country: bool(codes & set(country.calling_codes)))
        yield softly(fit, _ADDRESS_DOUBT), f"dialling code +{', +'.join(sorted(codes))}"


def _domains(atlas: Atlas, text: str) -> Iterator[Finding]:
    known = {country.domain for country in atlas.countries} - _WORLDWIDE_DOMAINS
    # "St.Ma" and "Co.No" are abbreviations: an address is in one case.
    written = (m[1] for m in _ADDRESS.finditer(text) if m[1].islower() or len(m[0]) > 7)
    if domains := {domain.lower() for domain in written} & known:
        fit = by_country(atlas, lambda country: country.domain in domains)
        yield softly(fit, _ADDRESS_DOUBT), f"domain {', '.join(sorted(domains))}"


def _towns(atlas: Atlas, words: list[str]) -> Iterator[Finding]:
    """One finding for all the towns named: a signpost's towns are not independent of each other."""
    shipped = load_atlas()
    ordinary = _SIGN_WORDS | {
        fold(word) for language in languages.LANGUAGES for word in language.words
    }
    fits, names, at = [], [], 0
    while at < len(words):
        for length in range(min(3, len(words) - at), 0, -1):
            name = " ".join(words[at : at + length])
            if fold(name) in ordinary or (name.isascii() and len(name) < 4):
                continue
            if towns := _towns_named(name):
                km = np.min(
                    [atlas.km_from(shipped.lat[t], shipped.lon[t]) for t in towns[:6]], axis=0
                )
                fits.append(0.75 * np.exp(-km / _TOWN_KM) + 0.25 * np.exp(-km / _ROAD_KM))
                names.append(shipped.names[towns[0]])
                break
        at += length
    if fits:
        yield softly(np.mean(fits, axis=0), _TOWN_DOUBT), f"the place name {', '.join(names)}"


def _towns_named(name: str) -> list[int]:
    """By their own names; by another only for cities or in another script, as many are words."""
    atlas = load_atlas()
    return [
        named.number
        for named in find_places(name)
        if named.level == "place"
        and atlas.kind[named.number] == Kind.TOWN
        and (
            fold(named.name) == fold(name)
            or atlas.population[named.number] > 300_000
            or not fold(name).isascii()
        )
    ]
