"""The G³ model's training. Importing any module here but `statistics` and `cutting` loads torch."""
