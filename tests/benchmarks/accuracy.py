"""The figures of docs/accuracy.md: `accuracy.py DATA [no-clues|no-head|thorough]`.

no-clues first refits without the guide as evidence, and stores nothing. no-head turns the street
head off. thorough compares that mode with the default, on val photos.
"""

import sys
from dataclasses import replace
from pathlib import Path

import geoclue

data, variant = Path(sys.argv[1]), "".join(sys.argv[2:])
locator = geoclue.Locator(clues=["none"] if variant == "no-clues" else None)
runs = [(name, "test", {}) for name in ("im2gps3k", "street-world", "street-europe")]
runs.append(("mapillary", None, {}))
if variant == "no-clues":
    sys.path.append(str(Path(__file__).parents[2] / "weights" / "scripts"))
    from refit import refit

    refit(locator, data)
elif variant == "no-head":
    locator.use(replace(locator.calibration, uses_street_head=False))
elif variant == "thorough":
    runs = [("im2gps3k", "val", {"thorough": thorough}) for thorough in (False, True)]
else:
    runs += [("im2gps3k", None, options) for options in ({}, {"simulate": "country"})]
    runs.append(("street-world", "test", {"together": True}))
    for name in ("im2gps3k", "street-world"):
        kinds = ("continent", "country", "terrain", "describe", "claims")
        runs += [(name, "test", {"simulate": kind}) for kind in kinds]
        runs += [
            (name, "test", {"method": "hierarchical", "simulate": k}) for k in (None, "country")
        ]

for name, split, options in runs:
    found = geoclue.evaluate(locator, geoclue.read_dataset(data / name, split), **options)
    shown = (f"{key} {f.value:g} ({f.low:g} to {f.high:g})" for key, f in found.figures.items())
    print(f"{found.dataset}, {found.photos}, {options}:", "; ".join(shown), flush=True)
    if not options:
        print("   ", [tuple(vars(one).values()) for one in found.breakdown.continents])
