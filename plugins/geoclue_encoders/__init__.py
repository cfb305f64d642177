"""The encoders that come with geoclue."""

from geoclue import EncoderSpec, hookimpl
from geoclue_encoders import hf, open_clip_models, resnet, siglip2

GEOCLUE_CONTRACT = 1


@hookimpl
def register_encoders() -> list[EncoderSpec]:
    return [*siglip2.SPECS, *hf.SPECS, *open_clip_models.SPECS, *resnet.SPECS]
