"""Labelled photos, in the layouts that people keep them in."""
