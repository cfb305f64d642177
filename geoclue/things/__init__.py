"""Plain things that a photo can show: their words, their detectors and where they occur."""
