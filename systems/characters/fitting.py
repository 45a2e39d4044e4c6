"""Keeps each character's body and capsule as its fields say. It grows from the feet, given head room."""

from __future__ import annotations

from ...ecs import Transform, World
from ...ecs.body.dynamics import TURN_LOCKS
from ...kernels import inline, kernel, local
from ..colliders.collider import Collider
from ..queries.scene import present_scene
from ..state.bodies import RESHAPED, is_dynamic
from .component import Character, fit_body, fit_collider
from .shape_casts import move
from .tables import Characters, Mover, prepare

_SAME = 1e-9  # a smaller relative difference is rounding


def fit_characters(world: World, characters: Characters) -> None:
    if count := find_misfits(characters):
        for entry in characters.misfits[:count].tolist():
            entity = world.storage.entity_at(entry >> 1)
            fit_body(entity)
            if entry & 1:
                pose, capsule = entity[Transform], entity[Collider].parts[0].shape
                growth = entity[Character].height - capsule.height  # type: ignore[attr-defined]
                pose.position = pose.position + pose.matrix[:, 1] * (0.5 * growth)
                fit_collider(entity)
        present_scene(world)
        find_misfits(characters)  # for the new skins


@inline
def _may_resize(characters: Characters, mover: Mover) -> bool:
    """Whether its size differs, and nothing is in the way of its head that it could not lift."""
    height, radius = characters.height[mover.row], characters.radius[mover.row]
    growth = height - 2.0 * (mover.half_side + mover.radius)
    if abs(growth) + abs(radius - mover.radius) <= _SAME * height:
        return False
    mover.lifted_weight = characters.push_force[mover.row]
    return growth <= 0.0 or move(characters, mover, mover.up * growth) == 1.0


@kernel
def find_misfits(characters: Characters) -> int:
    """Lists 2 × row, plus 1 if its capsule is to be changed."""
    bodies, mover, count = characters.scene.bodies, local(Mover), 0
    for place in range(len(characters.rows)):
        row = characters.rows[place]
        if bodies.collider[row] < 0 or not bodies.has_body[row]:
            continue
        prepare(characters, mover, row)
        if abs(bodies.state[row].skin - mover.skin) > 1e-6 * mover.skin:  # it is kept in float32
            bodies.state[row].skin, characters.changed = mover.skin, True
            bodies.changes[row] |= RESHAPED
        resized, mass = _may_resize(characters, mover), characters.mass[row]
        fits = is_dynamic(bodies, row) and bodies.locks[row] & TURN_LOCKS == TURN_LOCKS
        if resized or not fits or abs(bodies.mass[row] - mass) > _SAME * mass:
            characters.misfits[count] = 2 * row + resized
            count += 1
    return count
