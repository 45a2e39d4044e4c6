"""Atomic file writing, messages for errors, and the import of optional extras.

It may import from the layers below `game`.
"""
