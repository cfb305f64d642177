"""Tag and embed the built-in guide with the default encoder. Run refit.py afterwards."""

from geoclue.clues import books
from geoclue.encoding.devices import Towers
from geoclue_encoders import siglip2

if __name__ == "__main__":
    books.write_shipped("guide", Towers(siglip2.load(), "auto"))
