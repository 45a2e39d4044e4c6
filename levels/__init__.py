"""Levels: worlds described in YAML."""

from ._problems import LevelError, Problem

__all__ = ["LevelError", "Problem"]
