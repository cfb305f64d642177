"""The figures of docs/accuracy.md: `accuracy.py DATA [no-clues|no-head|thorough]`.

no-clues first refits without the guide as evidence, and stores nothing. no-head turns the street
head off. thorough compares that mode with the default, on val photos.
"""

import sys
from pathlib import Path

import geoclue

data, variant = Path(sys.argv[1]), "".join(sys.argv[2:])
locator = geoclue.Locator(without=["streets"] * (variant == "no-head"))
runs = [(name, "test", {}) for name in ("im2gps3k", "street-world", "street-europe")]
runs.append(("mapillary", None, {}))
if variant == "no-clues":
    sys.path.append(str(Path(__file__).parents[2] / "weights" / "scripts"))
    from build_bundle import refit

    fitted, head = refit(geoclue.Locator(clues=["none"], without=["streets"]), data)
    locator = locator.with_calibration(fitted)
    locator.observer.sources["streets"] = head
elif variant == "thorough":
    runs = [("im2gps3k", "val", {"thorough": thorough}) for thorough in (False, True)]
elif variant != "no-head":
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
