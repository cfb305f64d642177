"""The result types, and the words and clues that go with a belief."""
