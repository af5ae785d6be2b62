"""Turn texts into vectors, once."""
