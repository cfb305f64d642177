"""Dialling codes, web domains and currencies. A # may stand for any digit."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from geoclue import Atlas, Evidence, Floats, Line, load_atlas
from geoclue_text import lexicon
from geoclue_text.languages import favouring, in_countries
from geoclue_text.passages import ADDRESS, cite, either, evidence, is_address, is_typed

# In nats. An advertisement may come from abroad.
_CODE, _AREA_CODE, _FORM, _CURRENCY, _MOST = 3.5, 5.0, 2.0, 2.5, 6.0
_INTERNATIONAL = re.compile(r"(?:\+|(?<![\d#])(?<![\d#] )00)\s?\(?([1-9][\d#\s().-]{0,14})")
_AMERICAN = re.compile(r"(?<![\d#+])\(?([2-9]\d\d)\)?[ .-]{1,2}[\d#]{3}[.-][\d#]{4}(?![\d#])")
_FRENCH = re.compile(r"(?<![\d#])[0#][\d#]([ .])(?:[\d#]{2}\1){3}[\d#]{2}(?![\d#])")
_WORLDWIDE_DOMAINS = {".io", ".tv", ".me", ".fm", ".ai", ".ly", ".cc", ".to", ".gg", ".ws", ".co"}
_EURO = """AD AT AX BE BG CY DE EE ES FI FR GF GP GR HR IE IT LT LU LV MC ME MQ MT NL PT RE SI SK SM
VA XK YT"""
_DOLLAR = "US CA AU NZ MX AR CL CO UY EC SV PA PR DO SG HK TW JM TT BS BB BZ FJ GU KH ZW"
_CURRENCIES = {
    "€": _EURO, "$": _DOLLAR, "£": "GB GG IM JE GI FK", "¥ ￥": "JP CN", "円": "JP",
    "元": "CN TW HK MO",
    "₹": "IN", "Rs Rs.": "IN PK LK NP MU", "₽ руб": "RU BY", "₴ грн": "UA", "лв": "BG", "₸": "KZ",
    "zł PLN": "PL", "Kč CZK": "CZ", "HUF": "HU", "lei RON": "RO MD", "CHF": "CH LI", "₺": "TR",
    "kr kr.": "SE NO DK IS FO GL", "R$": "BR", "S/": "PE", "₡": "CR", "₲": "PY", "₩ 원": "KR",
    "฿ บาท": "TH", "₫ VND": "VN", "₱": "PH", "Rp Rp.": "ID", "₪": "IL", "₦": "NG", "₵": "GH",
    "Ksh KSh KSH": "KE", "Tsh TSh": "TZ", "FCFA": "SN CI ML BF NE TG BJ CM GA CG CF TD", "₾": "GE",
    "AED": "AE", "HK$": "HK", "NT$": "TW",
}  # fmt: skip

Code = tuple[str, str, Floats]
"""As it is shown, what it is, and its log-weights by region."""


def of_codes(lines: Sequence[Line], atlas: Atlas) -> Evidence | None:
    found = {
        code[0]: (line, *code[1:])
        for line in lines
        for kind in (_dialling_codes, _domains, _currencies)
        for code in kind(line)
    }
    if not found:
        return None
    total = np.sum([weights for *_, weights in found.values()], axis=0)
    cited = [cite(line, text, what) for text, (line, what, _) in found.items()]
    return evidence(
        "codes", total * min(1, _MOST / total.max()), atlas.region, ", ".join(found), cited
    )


def _dialling_codes(line: Line) -> Iterator[Code]:
    atlas = load_atlas()
    for number in (re.sub(r"[^\d#]", "", one[1]) for one in _INTERNATIONAL.finditer(line.text)):
        code = max((c for c in _known_codes() if number.startswith(c)), key=len, default="")
        if code and (is_typed(line) or len(number) > 6):  # "+18" and "+30%" are no phone numbers.
            countries = [one.code for one in atlas.countries if code in one.calling_codes]
            yield _in(countries, f"+{code}", "the dialling code of", _CODE)
    for area in _AMERICAN.findall(line.text):
        around = in_countries(["US", "CA"])
        if entries := lexicon.places_named(f"+1{area}"):
            fit = 0.05 * around
            fit[region := entries[0].region] = 1
            yield (
                f"({area})",
                f"an area code of {atlas.regions[region].name}",
                favouring(fit, _AREA_CODE),
            )
        else:
            yield f"({area})", "a North American phone number", favouring(around, _FORM)
    if _FRENCH.search(line.text):
        fit = in_countries(["FR", "RE", "GP", "MQ", "GF", "MA", "DZ"])
        yield "## ## ## ## ##", "a phone number in the French form", favouring(fit, _FORM)


@cache
def _known_codes() -> set[str]:
    # +1 and +7 are divided by the digits that follow. Elsewhere, a territory's longer code is one
    # that its mainland uses too: +44 20 is Tristan da Cunha, and London.
    listed = {code for country in load_atlas().countries for code in country.calling_codes}
    return {c for c in listed if c[0] in "17" or not ({c[:2], c[:3]} - {c}) & listed}


def _domains(line: Line) -> Iterator[Code]:
    for found in filter(is_address, ADDRESS.finditer(line.text)):
        domain = found[1].lower()
        countries = [one.code for one in load_atlas().countries if one.domain == domain]
        # A reader that loses the last letters of ".com" or ".net" must not name a country.
        is_whole = is_typed(line) or (domain not in (".ne", ".cm") and len(found[0]) > 6)
        if countries and domain not in _WORLDWIDE_DOMAINS and is_whole:
            yield _in(countries, domain, "the web domain of", _CODE)


def _currencies(line: Line) -> Iterator[Code]:
    for found in _prices().finditer(line.text):
        sign = found[1] or found[2]
        countries = next(own for signs, own in _CURRENCIES.items() if sign in signs.split()).split()
        yield _in(countries, sign, "money in", _CURRENCY / (1 + (sign == "$")))


@cache
def _prices() -> re.Pattern[str]:
    signs = sorted(" ".join(_CURRENCIES).split(), key=len, reverse=True)
    one = "|".join(map(re.escape, signs))
    return re.compile(rf"(?<![A-Za-z])({one}) ?[\d#]|[\d#](?:[.,]-)? ?({one})(?![A-Za-z])")


def _in(countries: list[str], text: str, what: str, strength: float) -> Code:
    names = either((load_atlas().country_by_code(code).name for code in countries), "countries")
    return text, f"{what} {names}", favouring(in_countries(countries), strength)
