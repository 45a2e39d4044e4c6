"""Reads other programs' files into the plain data of a level: an entity's keys, with `entities` of its own.

It may import from `yaml`. An importer is loaded only when a level names such a file.
"""
