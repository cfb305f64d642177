"""Embed the atlas's names with the default encoder. Stopped runs go on from the cache."""

from geoclue.encoding.devices import Towers
from geoclue.locating import name_vectors
from geoclue_encoders import siglip2

DIRECTIONS = 384

if __name__ == "__main__":
    name_vectors.write_shipped(Towers(siglip2.load(), "auto"), DIRECTIONS)
