"""Places, names, borders and distances."""
