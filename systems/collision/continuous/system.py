"""Finds the bodies that need continuous collision.

Contacts are made for the motion that is expected. A body that was struck, that ricocheted or that was forced
into a wall has moved otherwise, so its real path is checked once the solver has run.
"""

from __future__ import annotations

from ....ecs import World
from ....kernels import Tables, inline, kernel, select
from ....kernels.elementary_functions import turn
from ....kernels.vectors import conjugate, dot, imaginary, length, rotate
from ...colliders.aabb_tree import FAR
from ...state.bodies import (
    Bodies,
    is_dynamic,
    start_pose,
)
from ...state.changes import sort_bodies
from ..broad_phase.pair_search import BroadPhase
from ..contacts.initial_overlap import InitialOverlaps, add_offsets
from ..contacts.update import SAFE_FRACTION, NarrowPhase
from .between_bodies import FastBodies, add_fast_body, clamp_fast_bodies
from .obstacles import clamp_to_obstacles

_SWUNG = 2.0  # times the safe distance: how far unexpected turning must move a body's farthest point


class ContinuousCollision(Tables):
    fast: FastBodies
    narrow: NarrowPhase

    def __init__(self, world: World) -> None:
        scratch = world.storage.scratch
        super().__init__(fast=FastBodies(broad=scratch(BroadPhase)), narrow=scratch(NarrowPhase))
        self._overlaps = scratch(InitialOverlaps)

    def update(self) -> None:
        pairs = self.narrow.pairs
        if len(self.fast.rows) < len(pairs.bodies.ids):
            self.narrow.fit()
            self.fast.reserve(len(pairs.bodies.ids), "rows", "weights", "waiting", "moves", "clear")
        if self._overlaps.pending:
            add_offsets(self._overlaps)
        if solve_continuous(self):
            sort_bodies(pairs, False)


def stop_tunnelling(world: World) -> None:
    world.storage.scratch(ContinuousCollision).update()


@inline
def _has_obstacles(bodies: Bodies) -> bool:
    for row in range(bodies.rows):  # noqa: SIM110 - kernels have no generators
        if not is_dynamic(bodies, row) and bodies.collider[row] >= 0:
            return True
    return False


@inline
def _has_swung(bodies: Bodies, row: int, limit: float) -> bool:
    """Whether it turned much otherwise than was expected, as a rod does that is struck on one end."""
    packed = bodies.shape_table.colliders[bodies.collider[row]]
    turned, expected = bodies.rotation[row] * conjugate(start_pose(bodies, row)[1]), bodies.motion[row].turn
    rough = imaginary(turned) * select(turned.w < 0.0, -2.0, 2.0) - expected
    reach = packed.radius - 0.5 * packed.thickness  # a ball's turning shows nowhere
    if dot(rough, rough) * reach * reach <= limit * limit:
        return False
    return length(imaginary(turned * conjugate(turn(expected)))) * 2.0 * reach > limit


@kernel
def solve_continuous(continuous: ContinuousCollision) -> bool:
    """Returns whether it woke a body."""
    fast, sunk = continuous.fast, continuous.narrow.sunk
    bodies = fast.broad.bodies
    obstacles = _has_obstacles(bodies)
    for i in range(bodies.awake_count):
        row = bodies.awake[i]
        if bodies.collider[row] < 0:
            continue
        state, driven = bodies.state[row], False
        limit = SAFE_FRACTION * bodies.shape_table.colliders[bodies.collider[row]].thickness
        (position, rotation), center = start_pose(bodies, row), bodies.center[row]
        moved = bodies.position[row] - position
        off = moved - bodies.motion[row].travel
        if dot(center, center) > 0.0:  # it is the centre of mass that was expected to go straight
            off += rotate(bodies.rotation[row], center) - rotate(rotation, center)
        deflected = dot(off, off) > limit * limit
        # A contact gives way to a body that is heavy enough, at once or little by little.
        forced = (bodies.constrained[row] and dot(moved, moved) > limit * limit) or sunk[row]
        forced &= state.skin == 0.0  # a character's own move has been cast already
        if obstacles and (deflected or forced):
            state.clamped, driven = clamp_to_obstacles(fast.broad, row, deflected, state.clamped)
        else:
            state.clamped = False
        if (
            deflected
            or state.clamped
            or (bodies.constrained[row] and _has_swung(bodies, row, _SWUNG * limit))
        ):
            add_fast_body(fast, row, FAR if driven else 0.0)
        sunk[row] = False
    clamp_fast_bodies(fast)
    return bodies.lists_are_stale
