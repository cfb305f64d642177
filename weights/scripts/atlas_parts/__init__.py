"""The steps of build_atlas.py."""
