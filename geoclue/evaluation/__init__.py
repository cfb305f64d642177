"""Labelled data sets, metrics, and fitting on them."""
