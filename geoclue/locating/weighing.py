"""From embedded photos to their sums of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoclue.locating.calibration import Calibration
from geoclue.locating.evidence import EvidenceReader, Scales
from geoclue.locating.knowledge import Knowledge
from geoclue.locating.streets import StreetHead
from geoclue.locating.together import Blend, Seen
from geoclue.locating.trained import ModelReader
from geoclue.locating.weighed import Weighed
from geoclue.models.stored import joined

_LEAST_STREET_SHARE = 0.02


@dataclass(frozen=True)
class Weigher:
    reader: EvidenceReader
    scales: Scales
    calibration: Calibration
    street_head: StreetHead | None
    trained: ModelReader | None

    def weigh(self, batch: Sequence[tuple[Seen, Knowledge]]) -> list[Weighed]:
        views = np.concatenate([seen[0].views for seen, _ in batch])
        limits = [known.limits for seen, known in batch for _ in seen[0].views]
        found, results = iter(self.reader.read(views, limits)), []
        for (photo, *for_model), known in batch:
            each = [next(found) for _ in photo.views]
            blend = Blend.of(photo.views, each, self.calibration.overlap)
            evidence = blend.combine(each)
            background, picture = self.scales.background(evidence), self.scales.total(evidence)
            if self.street_head and evidence.street_share > _LEAST_STREET_SHARE:
                weight = blend.gain * evidence.street_share / self.calibration.temperature
                scores = weight * (blend.shares @ self.street_head.scores(photo))
                picture += self.street_head.shift(scores, background + picture)
            reading = None
            if self.trained:
                inputs = joined(for_model, self.trained.model.inputs)
                reading = self.trained.read(inputs, blend, background, picture)
                weights = (0.0, 0.0) if evidence.is_blank else self.trained.weights
                before, after = reading.shifts(weights)
                country = known.atlas.country
                background, picture = background + before[country], picture + after[country]
            parts = each if photo.files else []
            weighed = Weighed(photo, evidence, known, background, picture, reading, parts)
            _ = weighed.unaided_belief.by_country  # Every answer needs it; this thread has time.
            results.append(weighed)
        return results
