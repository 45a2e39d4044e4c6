"""The result of a run, for people."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...ecs import RigidBody, Transform, World
from ..output.trace import named_bodies
from .output import print_table

_MAX_BODIES = 10


def print_summary(result: Mapping[str, Any], world: World) -> None:
    """`result` is what `--json` would print."""
    ms = result["ms_per_tick"]
    pace = f"{ms:.3f} ms a tick, {1000 * world.dt / ms:,.1f} times real time" if ms else "no ticks were run"
    moving = np.count_nonzero(np.asarray(world.query(RigidBody)[RigidBody].kind) != "static")
    facts = [
        ("level", str(result["level"])),
        ("entities", f"{len(world):,}, of which {moving:,} can move"),
        ("simulated", f"{result['time']:.6g} s, to tick {result['tick']:,}"),
        ("speed", pace),
        ("outcome", result["outcome"] or "none"),
        ("hash", result["hash"]),
    ]
    print_table(facts, left=2)
    _print_bodies(world)
    if "profile" in result:
        print()
        rows = [(name, f"{spent:.4f}", f"{spent / ms:.0%}") for name, spent in result["profile"].items()]
        print_table([("system", "ms a tick", "share"), *rows])
    if "events" in result:
        print()
        rows = [(str(it["tick"]), it["kind"], it["a"] or "-", it["b"] or "-") for it in result["events"]]
        print_table([("tick", "event", "a", "b"), *rows], left=4)


def _print_bodies(world: World) -> None:
    bodies = named_bodies(world)
    if not len(bodies):
        return
    speeds = np.sqrt(np.square(np.asarray(bodies[RigidBody].velocity)).sum(axis=1))
    numbers = np.column_stack([bodies[Transform].position, speeds])[:_MAX_BODIES]
    rows = [
        (str(name), *(f"{x:z.3f}" for x in row)) for name, row in zip(bodies.names, numbers, strict=False)
    ]
    print()
    print_table([("body", "x, m", "y, m", "z, m", "speed, m/s"), *rows])
    if len(bodies) > _MAX_BODIES:
        print(f"and {len(bodies) - _MAX_BODIES:,} more; --trace writes them all")
