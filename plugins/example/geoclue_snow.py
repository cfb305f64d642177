"""A source of evidence for geoclue: white ground speaks for places with cold winters."""

import numpy as np

from geoclue import TERRAINS, Atlas, Evidence, EvidenceSpec, Photo, Source, hookimpl

GEOCLUE_CONTRACT = 1
SIDE = 64


class Snow(Source):
    revision = "1"

    def __init__(self, atlas: Atlas) -> None:
        fits = np.maximum(TERRAINS["cold"](atlas), TERRAINS["mountains"](atlas))
        self.log_weights = np.log(0.2 + 0.8 * fits)  # Sand, salt and concrete are white too.

    def read(self, photo: Photo) -> Evidence | None:
        views = [np.asarray(picture) for picture in photo.pictures(SIDE)]
        ground = np.concatenate([view[len(view) * 2 // 3 :].reshape(-1, 3) for view in views])
        red, _, blue = ground.T
        share = np.mean((ground.min(axis=1) > 170) & (blue >= red))
        if share < 0.4:
            return None
        return Evidence(self.log_weights, note=f"{share:.0%} of the ground looks like snow")


@hookimpl
def register_evidence() -> list[EvidenceSpec]:
    return [
        EvidenceSpec(
            "snow", "White ground", "MIT", lambda _, context: Snow(context.atlas), picture_side=SIDE
        )
    ]
