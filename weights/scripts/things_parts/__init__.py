"""The steps of build_things.py."""
