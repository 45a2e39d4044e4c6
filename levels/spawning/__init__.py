"""Turns a level's entries into entities.

It may import from `yaml` and `schema`.
"""
