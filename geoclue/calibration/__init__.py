"""The numbers that weigh evidence, and fitting them."""
