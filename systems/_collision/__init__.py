"""Finding what touches what."""
