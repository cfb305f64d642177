"""Writing in a picture: where it is, whether it was laid over the scene, and what it says."""
