"""Levels: worlds described in YAML."""

from ._bundled import bundled_levels
from ._level import Level, load_level
from ._problems import LevelError, Problem
from ._schema import level_schema

__all__ = ["Level", "LevelError", "Problem", "bundled_levels", "level_schema", "load_level"]
