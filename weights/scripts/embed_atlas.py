"""Embed the atlas's names with the default encoder. Stopped runs go on from the cache."""

from geoclue.encoding.devices import Towers
from geoclue.locating import name_vectors
from geoclue_encoders import siglip2

DIRECTIONS = 384

if __name__ == "__main__":
    encoder = siglip2.load()
    assert encoder.shipped is not None
    path = encoder.shipped / name_vectors.SHIPPED_FILE
    name_vectors.write_shipped(Towers(encoder, "auto"), path, DIRECTIONS)
