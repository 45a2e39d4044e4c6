"""Vectors, quaternions, shapes and mass properties."""
