"""A character's turning: with its ground, and between ticks for drawing."""

from __future__ import annotations

from ...ecs import World
from ...kernels import formula, kernel
from ...kernels.elementary_functions import turn
from ...kernels.vectors import Quat, length, normalized
from ..state.simulation import simulation
from .tables import Characters, characters_of


def turn_characters(world: World) -> None:
    """Turn each character with its ground, and have its whole turn since the last tick drawn as a glide."""
    simulation(world)
    finish_turns(characters_of(world))


@formula
def _is_known(rotation: Quat) -> bool:
    return abs(rotation.x) + abs(rotation.y) + abs(rotation.z) + abs(rotation.w) > 0.0


@kernel
def finish_turns(characters: Characters) -> None:
    bodies = characters.pairs.bodies
    for place in range(len(characters.rows)):
        row = characters.rows[place]
        if length(characters.spin[row]) > 0.0:
            bodies.rotation[row] = normalized(turn(characters.spin[row] * bodies.dt) * bodies.rotation[row])
        # One that was also put somewhere else has respawned, and does not glide.
        stayed = length(bodies.previous_position[row] - characters.last_position[row]) == 0.0
        if stayed and _is_known(characters.last_rotation[row]) and _is_known(bodies.previous_rotation[row]):
            bodies.previous_rotation[row] = characters.last_rotation[row]
        characters.last_position[row], characters.last_rotation[row] = (
            bodies.position[row],
            bodies.rotation[row],
        )
