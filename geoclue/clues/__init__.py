"""Text to sentences to clues tagged with places, and their ranking for a photo."""
