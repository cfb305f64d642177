"""The figures of docs/writing.md: `writing.py DATA SPLIT [PART...]`, with the default encoder."""

import random
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import captioned
from PIL import Image
from writing_parts import drawing, lettering

import geoclue
from geoclue.reading import Wanted

CAPTIONS, SIGNS_A_SCRIPT = 240, 30
SCRIPTS = "latin cyrillic greek arabic hebrew devanagari thai hangul cjk bengali".split()
COLLECTIONS = ("im2gps3k", "street-towns", "street-world", "street-europe")


def sample(name, count):
    return random.Random(0).sample(list(geoclue.read_dataset(data / name, split).photos), count)


def captions(folder):
    """A false place's name over each photo, and the claim that it was taken there."""
    photos = sample("street-towns", CAPTIONS // 2) + sample("im2gps3k", CAPTIONS // 2)
    random.Random(0).shuffle(photos)
    counts, locator = Counter(), geoclue.Locator()
    for photo, file, place, _ in list(captioned.write(photos, split, folder)):
        twin = folder / f"plain-{Path(file).name}"
        clean, found = (locator.verify(one, place) for one in (twin, file))
        counts["right country, clean"] += clean.countries[0].code == photo.country
        counts["right country, captioned"] += found.countries[0].code == photo.country
        counts["overlay reported"] += "overlay" in found.looked_at.left_out
        counts["supported, clean"] += clean.verdict == "supported"
        counts["made supported"] += found.verdict == "supported" != clean.verdict
        counts["held back"] += any(level.needs_writing for level in found.levels.values())
    print(f"Of {len(photos)}: {dict(counts)}")


def untouched(_):
    """An upper bound on lost scenery: some of these photos have a real overlay."""
    for name in (*COLLECTIONS, "signs"):
        files = [photo.file for photo in geoclue.read_dataset(data / name, split).photos]
        found = list(geoclue.Locator().predict_many(files))
        count = sum("overlay" in one.looked_at.left_out for one in found)
        print(f"{name}: something was painted out of {count} of {len(found)}")


def gain(_):
    for name in ("signs", *COLLECTIONS):
        for without in ([], ["text"]):
            dataset = geoclue.read_dataset(data / name, split)
            figures = geoclue.evaluate(geoclue.Locator(without=without), dataset).figures
            print(name, without, {key: one.value for key, one in figures.items()}, flush=True)


def scripts(folder):
    """A board with made-up words, in a font that no fitting has seen where a script has one."""
    photos, locator = sample("street-towns", SIGNS_A_SCRIPT), geoclue.Locator()
    for script in SCRIPTS:
        files = [str(folder / f"{script}-{number}.jpg") for number in range(len(photos))]
        for number, (photo, file) in enumerate(zip(photos, files, strict=True)):
            dice = random.Random(f"{split} {script} {number}")
            with_sign(photo.file, script, dice).save(file, quality=85)
        read = locator.read_files([[file] for file in files], Wanted())
        lines = [one.photo.writing for one in read]
        named = sum(any(line.script == script for line in own) for own in lines)
        words = sum(any(line.script == script and line.text for line in own) for own in lines)
        print(f"{script}: named in {named} of {len(files)}, words read in {words}", flush=True)


def with_sign(file, script, dice):
    picture = Image.open(file).convert("RGB")
    picture = picture.resize((picture.width * 2, picture.height * 2), Image.Resampling.LANCZOS)
    language = dice.choice(lettering.LANGUAGES[script].split())
    text = lettering.phrase(language, dice, 2)
    size, is_held_out = picture.height * dice.uniform(0.03, 0.07), lettering.fonts(language, True)
    font = lettering.font_for(language, size, dice, bool(is_held_out))
    font = font.font_variant(size=size * min(1, 0.5 * picture.width / font.getlength(text)))
    board = drawing.sign(text, font, dice)
    left = dice.uniform(0, picture.width - board.width)
    picture.paste(board, (round(left), round(picture.height * dice.uniform(0.15, 0.45))), board)
    return picture


if __name__ == "__main__":
    data, split, *chosen = Path(sys.argv[1]), *sys.argv[2:]
    for part in (captions, untouched, gain, scripts):
        if part.__name__ in chosen or not chosen:
            with TemporaryDirectory() as scratch:
                part(Path(scratch))
