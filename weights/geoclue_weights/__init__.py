"""The small files that ship with geoclue. Each has a card beside it."""

from pathlib import Path

FOLDER = Path(__file__).parent
