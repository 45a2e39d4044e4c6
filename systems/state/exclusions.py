"""Whether two entities are kept from colliding."""

from __future__ import annotations

from ...kernels import Column, inline
from .bodies import Bodies, pair_key


@inline
def _holds(keys: Column[int], key: int) -> bool:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low < len(keys) and keys[low] == key


@inline
def is_ignored(bodies: Bodies, a: int, b: int) -> bool:
    """By a group or an `IgnoreCollision`. They are then no pair at all."""
    groups = bodies.exclusions.groups
    if len(groups):
        of_a, of_b = groups[a], groups[b]
        if (of_a == of_b and of_a != 0) or of_a == bodies.ids[b] or of_b == bodies.ids[a]:
            return True
    return _holds(bodies.exclusions.ignored, pair_key(a, b))


@inline
def is_excluded(bodies: Bodies, a: int, b: int) -> bool:
    """Whether they must not push each other, for that or any other reason."""
    key = pair_key(a, b)
    return (
        _holds(bodies.joint_edges.excluded, key)
        or _holds(bodies.exclusions.dropped, key)
        or is_ignored(bodies, a, b)
    )
