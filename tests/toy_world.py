"""Sixteen towns in four countries, and sources whose evidence is made up. No model is needed."""

from dataclasses import replace
from functools import cache

import numpy as np

from geoclue import Calibration, Evidence, Photo, PriorContext, Source, find_places, load_atlas
from geoclue.answers.answer import MadeWith
from geoclue.atlas.names import as_town
from geoclue.evidence.guard import Checked
from geoclue.observation import Observer, PartlyRead
from geoclue.photos.photo import File

TOWNS = """Stockholm Gothenburg Malmö Umeå Oslo Bergen Trondheim Tromsø
Tokyo Osaka Sapporo Fukuoka Lima Cusco Arequipa Iquitos""".split()
COUNTRIES = ["SE", "NO", "JP", "PE"]
SIZE = len(TOWNS)


@cache
def atlas():
    whole = load_atlas()
    numbers = [as_town(find_places(town)).number for town in TOWNS]
    columns = {name: column[numbers] for name, column in whole.columns().items()}
    return replace(whole, key="toy", names=TOWNS, **columns | {"parent": np.arange(SIZE)})


def photo(name="0", views=1, seed=0):
    embeddings = np.random.default_rng(seed).normal(size=(views, 64)).astype(np.float32)
    return Photo((File(str(name)),), (embeddings,))


class Says(Source):
    """Gives the same evidence for each photo, or whatever a function makes of it."""

    def __init__(self, found=None, expected=None):
        self.found, self.expected = found, expected

    def read(self, photo):
        found = self.found(photo) if callable(self.found) else self.found
        return Evidence(found) if isinstance(found, np.ndarray) else found

    def expects(self):
        return [] if self.expected is None else [Evidence(self.expected)]


def observer(calibration=None, **sources):
    world = atlas()
    checked = {name: Checked(source, world) for name, source in sources.items()}
    made_with, priors = MadeWith("0", "none", "0"), PriorContext(world, None)
    return Observer(world, checked, calibration or Calibration("toy"), "toy", made_with, priors)


def observe(*photos, calibration=None, **sources):
    read = [PartlyRead(one) for one in photos or [photo()]]
    found = list(observer(calibration, **sources).observe(read, are_many=False))
    return found if len(photos) > 1 else found[0]
