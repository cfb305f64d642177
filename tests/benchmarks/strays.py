"""How often a planted photo is named: `strays.py DATA SPLIT`, with the default encoder.

Four photos from one cell of half a degree are a true set. One from another continent then takes
the last one's place, five times over.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

import geoclue
from geoclue.inference.strays import strays_among

locator, dice = geoclue.Locator(), random.Random(0)


def continent(photo):
    return locator.atlas.country_by_code(photo.country).continent


def named(photos):
    return strays_among([one.tally for one in locator.observe_spots([[p.file] for p in photos])])


for name in ("im2gps3k", "street-towns"):
    photos, cells = (
        geoclue.read_dataset(Path(sys.argv[1]) / name, sys.argv[2]).photos,
        defaultdict(list),
    )
    for photo in photos:
        cells[round(2 * photo.position[0]), round(2 * photo.position[1])].append(photo)
    sets = [own[at : at + 4] for own in cells.values() for at in range(0, min(len(own), 16) - 3, 4)]
    alarms, found = sum(bool(named(one)) for one in sets), 0
    for one in sets * 5:
        planted = dice.choice([photo for photo in photos if continent(photo) != continent(one[0])])
        found += named([*one[:3], planted]) == [3]
    print(f"{name}: false alarms in {alarms} of {len(sets)}; named in {found} of {5 * len(sets)}")
