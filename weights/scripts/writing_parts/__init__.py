"""Makes the examples that the heads for writing learn from."""
