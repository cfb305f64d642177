"""The geoclip package's own `predict`: `peer_geoclip.py RESULT_FILE PHOTO...`.

Its backbone has random weights of the real shape, which time the same.
"""

import sys
import time
from pathlib import Path

from geoclip import GeoCLIP

model, times = GeoCLIP(clip_pretrained=False).eval(), []
for photo in sys.argv[2:]:
    start = time.perf_counter()
    model.predict(photo, top_k=5)
    times.append(time.perf_counter() - start)
Path(sys.argv[1]).write_text(str(min(times)))
