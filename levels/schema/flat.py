"""The shorter forms that a level of two dimensions may use: [x, y] for a vector, and a number for a turn."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar

TURNING_KEYS = ("angular_velocity", "torque")
"""Vectors for which one number stands for a turn about z."""

_flat = ContextVar("flat", default=False)


def reading_flat() -> bool:
    return _flat.get()


@contextmanager
def flat_forms(allowed: bool) -> Generator[None]:
    """Validators are shared by all levels, so the level that is being read tells them this way."""
    token = _flat.set(allowed)
    try:
        yield
    finally:
        _flat.reset(token)
