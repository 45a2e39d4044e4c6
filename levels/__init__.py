"""Levels: worlds described in YAML."""

from .bundled_levels import bundled_levels
from .level import Level, load_level
from .prefabs import spawn_prefab
from .schema.json_schema import level_schema
from .yaml.problems import LevelError, Problem

__all__ = ["Level", "LevelError", "Problem", "bundled_levels", "level_schema", "load_level", "spawn_prefab"]
