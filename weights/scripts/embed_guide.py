"""Tag and embed the built-in guide with the default encoder. Run refit.py afterwards."""

from geoclue.clues import books
from geoclue.encoding.devices import Towers
from geoclue_encoders import siglip2

if __name__ == "__main__":
    encoder = siglip2.load()
    assert encoder.shipped is not None
    books.write_shipped(
        "guide", Towers(encoder, "auto"), encoder.shipped / books.shipped_name("guide")
    )
