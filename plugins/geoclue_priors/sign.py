"""Text that the user read in the photo. It is weighed as the signs that geoclue reads itself."""

from collections import defaultdict

import numpy as np

from geoclue import Line, Prior, PriorContext
from geoclue_text.source import evidence_of

_MOST_LETTERS = 1000


def read(value: str, context: PriorContext) -> Prior:
    lines = [Line(text, None, (0, 0, 0, 0)) for text in value[:_MOST_LETTERS].splitlines()]
    found, places = evidence_of(lines, context.atlas), np.arange(len(context.atlas))
    total = sum((one.at(places) for one in found), np.zeros(len(places), np.float32))
    meanings = defaultdict[str, list[str]](list)
    for words in (words for one in found for words in one.writing):
        meanings[words.text].append(words.understood)
    said = "; ".join(f"{text} ({', '.join(own)})" for text, own in meanings.items())
    understood = f"a sign with {said}" if said else "nothing that points to a place"
    return Prior(total - total.max(), understood)
