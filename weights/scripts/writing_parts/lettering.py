"""Made-up words in each script, and the installed fonts that can draw them."""

import random
import subprocess
import unicodedata
import zlib
from collections import Counter
from functools import cache

from babel import Locale
from PIL import Image, ImageDraw, ImageFont

from geoclue.writing.scripts import OTHER_SCRIPTS, OWN_SCRIPTS

# Each script, as Unicode names its letters, with languages that use it.
LANGUAGES = {
    "latin": "en en en fr de es pt it pl cs tr vi sv fi hu ro lt nl id",
    "cyrillic": "ru ru uk bg sr kk mn", "greek": "el", "arabic": "ar ar fa ur", "hebrew": "he",
    "cjk": "zh zh_Hant ja", "hangul": "ko", "thai": "th", "lao": "lo", "khmer": "km",
    "myanmar": "my", "devanagari": "hi ne mr", "bengali": "bn", "gurmukhi": "pa", "gujarati": "gu",
    "tamil": "ta", "telugu": "te", "kannada": "kn", "malayalam": "ml", "sinhala": "si",
    "georgian": "ka", "armenian": "hy", "ethiopic": "am",
}  # fmt: skip
assert set(LANGUAGES) == {*OWN_SCRIPTS, *OTHER_SCRIPTS}
_NOT_FOR_TEXT = ("symbol", "math", "dingbat", "d050", "music", "signwriting", "emoji", "znamenny")


@cache
def fonts(language: str, held_out: bool = False) -> list[list[tuple[str, int]]]:
    """By family. A quarter of the families are held out of all fitting, for tests."""
    common = Counter(c for word in words(language) for c in word).most_common(45)
    pattern = ":charset=" + " ".join(f"{ord(letter):x}" for letter, _ in common)
    pattern += {"zh": ":lang=zh-cn", "zh_Hant": ":lang=zh-tw"}.get(language, f":lang={language}")
    listed = subprocess.check_output(
        ["fc-list", pattern + ":scalable=true", "-f", "%{family[0]}\t%{file}\t%{index}\n"],
        text=True,
    )
    families: dict[str, list[tuple[str, int]]] = {}
    for family, file, index in sorted(line.split("\t") for line in listed.splitlines()):
        # "Noto Sans Thai" and "Noto Sans Thai UI" are one design.
        design = " ".join(
            family.split()[: 2 if family.startswith(("Noto", "DejaVu", "Liberation")) else 1]
        )
        is_held_out = zlib.crc32(design.encode()) % 4 == 0 and not design.startswith("Noto")
        if is_held_out == held_out and not any(word in family.lower() for word in _NOT_FOR_TEXT):
            families.setdefault(design, []).append((file, int(index)))
    return list(families.values())


@cache
def words(language: str) -> list[str]:
    """From the names of countries, languages and currencies in Unicode's locale data."""
    locale = Locale.parse(language)
    names = [*locale.territories.values(), *locale.languages.values(), *locale.currencies.values()]
    names += [unit["long"] for unit in locale.unit_display_names.values() if "long" in unit]
    found = {word for name in names for word in name.split() if 1 < len(word) < 14}
    is_latin = language in LANGUAGES["latin"].split()
    return sorted(
        word
        for word in found
        if all(unicodedata.category(c)[0] in "LM" and (is_latin or c > "\u0250") for c in word)
    )


def phrase(language: str, dice: random.Random, most_words: int = 3) -> str:
    text = " ".join(dice.choices(words(language), k=dice.randint(1, most_words)))
    if language not in ("ka",):  # Georgian has capitals that few fonts hold.
        text = dice.choice([text.upper(), text.upper(), text.title(), text.title(), text])
    return text


def font_for(
    language: str, size: float, dice: random.Random, held_out: bool = False
) -> ImageFont.FreeTypeFont:
    file, index = dice.choice(dice.choice(fonts(language, held_out)))
    return ImageFont.truetype(file, max(size, 4), index)


def ink_of(
    text: str, font: ImageFont.FreeTypeFont, stroke: float = 0, margin: int = 0
) -> Image.Image:
    """How much ink each pixel gets. The size does not depend on `stroke`."""
    left, top, right, bottom = map(round, font.getbbox(text))
    ink = Image.new("L", (right - left + 2 * margin + 1, bottom - top + 2 * margin + 1))
    ImageDraw.Draw(ink).text((margin - left, margin - top), text, 255, font, stroke_width=stroke)
    return ink
