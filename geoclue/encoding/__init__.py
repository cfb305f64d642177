"""Views and text to embeddings: devices, the compiled runtime and caches."""
