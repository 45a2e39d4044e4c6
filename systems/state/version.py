"""The version of the results, as opposed to that of the package or of its files."""

PHYSICS_VERSION = 2
"""Rises whenever any run would end in other bits. The golden-hash test fails until it has."""
