"""A character's slip: the level velocity that pushes have given it, and that its feet take away again.

Against a body or a joint they can give `push_force`, so that is the hardest that it pushes or pulls.
Against a knock or a fluid they have Coulomb friction, and `push_force` only to keep up their walk.
"""

from __future__ import annotations

from ...kernels import clamp, formula, inline, minimum
from ...kernels.vectors import ZERO, Vec, dot, length, reciprocal, unit
from .tables import Characters, Mover, free_acceleration, level


@formula
def _limited(vector: Vec, limit: float) -> Vec:
    return vector * minimum(limit * reciprocal(length(vector)), 1.0)


@inline
def ease_off(characters: Characters, mover: Mover) -> None:
    """Slip that only cancelled a walk goes with that walk, or one that stops pulling would fly backward."""
    forward, before = unit(-mover.slip), characters.walk[mover.row]
    most = min(length(mover.slip), max(dot(before, forward), 0.0))
    mover.slip += forward * clamp(dot(before - mover.walk, forward), 0.0, most)


@inline
def keep_on_landing(mover: Mover, velocity: Vec) -> None:
    """Of its velocity over new ground, it keeps what came from being pushed. A jump's ends at once."""
    over = level(mover, velocity)
    mover.slip = over * clamp(dot(mover.slip, over) * reciprocal(dot(over, over)), 0.0, 1.0)


@inline
def _resist_load(characters: Characters, mover: Mover, kick: Vec, strength: float) -> None:
    """While it stands firm, a force takes over from undoing each tick's kick, so that it does not creep."""
    row, dt = mover.row, characters.dt
    hold, slip = characters.hold[row], length(mover.slip)
    if length(mover.walk) == 0.0 and slip <= (strength - length(hold)) * dt:
        characters.hold[row] = _limited(hold - level(mover, kick) / dt, strength)
    else:
        characters.hold[row] = ZERO
    mover.effort = characters.mass[row] * min(slip / dt, strength)
    mover.slip -= _limited(mover.slip, strength * dt)


@inline
def resist(characters: Characters, mover: Mover, kick: Vec) -> None:
    """Take a tick's worth off the slip. `kick` is what contacts, joints and impulses have just added."""
    row, dt = mover.row, characters.dt
    strength, grounded = characters.push_force[row] / characters.mass[row], mover.ground.row >= 0
    if grounded and characters.loaded[row]:
        _resist_load(characters, mover, kick, strength)
        return
    characters.hold[row], friction = ZERO, 0.0
    if grounded:
        friction = characters.traction[row] * max(-dot(free_acceleration(characters, row), mover.up), 0.0)
        mover.slip -= _limited(mover.slip, friction * dt)
    if not characters.loaded[row]:
        forward = unit(mover.walk)
        mover.slip += forward * clamp(-dot(mover.slip, forward), 0.0, max(strength - friction, 0.0) * dt)
