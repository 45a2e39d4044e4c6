"""Levels: reading, checking and spawning YAML."""
