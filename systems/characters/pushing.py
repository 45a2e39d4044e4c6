"""What a character does to the loose bodies that it meets: it pushes, strikes and weighs on them."""

from __future__ import annotations

from ...ecs.body.dynamics import free_axes, locked_inverse_inertia
from ...kernels import clamp, inline, subroutine
from ...kernels.vectors import Vec, cross, dot, reciprocal, unit
from ..colliders.aabb_tree import FAR
from ..queries.search import Best
from ..state.bodies import FORCED, Bodies, center_of, frame_of
from .tables import (
    Characters,
    Mover,
    free_acceleration,
    is_jointed,
    is_loose,
    level,
    note_touch,
    point_velocity,
)

_SMALL = 2.0  # of the character's radius: a body that fits in such a ball is only trodden on
_HARDEST = 100.0  # m/s² that treading may give it


@subroutine
def inverse_effective_mass(bodies: Bodies, row: int, point: Vec, direction: Vec) -> float:
    """The speed that a point of a dynamic body gains along a direction from a unit impulse there."""
    lever, locks = cross(point - center_of(bodies, row), direction), bodies.locks[row]
    turning = locked_inverse_inertia(frame_of(bodies, row), bodies.inverse_moments[row], locks) * lever
    return bodies.inverse_mass[row] * dot(direction * free_axes(locks), direction) + dot(lever, turning)


@subroutine
def _press(characters: Characters, row: int, point: Vec, force: Vec) -> None:
    bodies = characters.scene.bodies
    bodies.force[row] = bodies.force[row] + force
    bodies.torque[row] = bodies.torque[row] + cross(point - center_of(bodies, row), force)
    bodies.changes[row] |= FORCED
    characters.changed = True


@subroutine
def share_of_impact(characters: Characters, mover: Mover, row: int, point: Vec, change: Vec) -> float:
    """How much of a change of velocity that would stop the character it gets. A loose body takes the rest."""
    if not is_loose(characters, row):
        return 1.0
    mass = characters.mass[mover.row]
    share = 1.0 / (1.0 + mass * inverse_effective_mass(characters.scene.bodies, row, point, unit(change)))
    _press(characters, row, point, change * (-share * mass / characters.dt))
    return share


@inline
def push(characters: Characters, mover: Mover, pushed: Best) -> None:
    """Bring a body in the way up to walking speed, as far as the character's strength goes.

    A character that is sliding runs into it first.
    """
    bodies, row, ahead = characters.scene.bodies, pushed.row, -pushed.normal
    # As near the height of its centre of mass as the character reaches, so that a crate does not tip.
    reach = mover.half_side + mover.radius
    height = clamp(dot(center_of(bodies, row) - mover.position, mover.up), -reach, reach)
    point = mover.position + level(mover, pushed.point - mover.position) + mover.up * height
    onward, sliding = dot(mover.carry - point_velocity(bodies, row, point), ahead), dot(mover.slip, ahead)
    closing, impact = dot(mover.walk, ahead) + onward, min(sliding, sliding + onward)
    if mover.ground.row >= 0 and impact > 0.0:
        mover.slip -= ahead * (impact * share_of_impact(characters, mover, row, point, ahead * -impact))
        closing -= impact
    if not is_loose(characters, row):
        return
    force = closing * reciprocal(inverse_effective_mass(bodies, row, point, ahead) * characters.dt)
    force = min(force, characters.push_force[mover.row] - mover.effort)
    if force > 0.0:
        _press(characters, row, point, ahead * force)
        note_touch(characters, mover, row, pushed.point, pushed.normal, force)


@inline
def _most_load(characters: Characters, mover: Mover) -> float:
    """In N. Under all its weight a pebble would shoot away, since the character is slow to follow it down."""
    bodies, row = characters.scene.bodies, mover.ground.row
    small = bodies.shape_table.colliders[bodies.collider[row]].radius < _SMALL * mover.radius
    if not small or is_jointed(bodies, row):
        return FAR
    return _HARDEST * bodies.mass[row]


@inline
def weigh_on_ground(characters: Characters, mover: Mover, gained: float) -> None:
    """Load the ground with m (g + a), where the character has just `gained` upward speed by following it.

    Taken as it is, that would make a plank lighter than the character shake without bound. So the load goes
    toward it by the share of an inelastic collision between the two: stable for any masses, with the same
    impulse in the end.
    """
    bodies, ground, row = characters.scene.bodies, mover.ground, mover.row
    mass, load = characters.mass[row], characters.load[row]
    weight = max(-mass * dot(free_acceleration(characters, row), mover.up), 0.0)
    if is_loose(characters, ground.row):
        share = 1.0 / (1.0 + mass * inverse_effective_mass(bodies, ground.row, ground.point, mover.up))
        load = max(load + share * (weight - load + mass * gained / characters.dt), 0.0)
        load = min(load, _most_load(characters, mover))
        _press(characters, ground.row, ground.point, mover.up * -load)
    characters.load[row] = load if is_loose(characters, ground.row) else weight
    note_touch(characters, mover, ground.row, ground.point, ground.normal, characters.load[row])


@inline
def push_off(characters: Characters, mover: Mover, speed: float) -> None:
    bodies, ground = characters.scene.bodies, mover.ground
    if is_loose(characters, ground.row):
        inverse_mass = 1.0 / characters.mass[mover.row] + inverse_effective_mass(
            bodies, ground.row, ground.point, mover.up
        )
        _press(characters, ground.row, ground.point, mover.up * (-speed / (inverse_mass * characters.dt)))
