"""The fitted parts of an encoder's bundle."""
