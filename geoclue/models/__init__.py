"""Trained models as they are stored and used. Only converting a release loads torch."""
