"""Reads YAML with the place of every value, and reports problems by place.

It may import from the layers below `levels`.
"""
