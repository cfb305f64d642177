"""Evidence to belief to answer, and the calibration that weighs the evidence."""
