"""What is drawn although it has no collider: water, wind, joints, wheels and flames."""

from __future__ import annotations

import numpy as np

from ....ecs import World
from ....ecs.fields.entity import ROW_MASK
from ....geometry import Cone
from .components import Flame
from .frame import FLAME, Picture, batch, joined
from .joints import joint_batches
from .palette import linear
from .poses import Poses, slots, turn_up_to, unit
from .view import View
from .weather import add_water, wind_streaks
from .wheels import wheel_batches

_CONE = Cone(1, 2)
_FLAME_WIDTH = 0.15  # its radius over its length


def add_effects(picture: Picture, world: World, poses: Poses, view: View) -> None:
    add_water(picture, world, poses)
    picture.lines = joined([picture.lines, *wind_streaks(world, poses, view, picture.time)])
    picture.solid += joint_batches(world, poses) + wheel_batches(world, poses)
    if len(world.query(Flame)):
        _add_flames(picture, world)


def _add_flames(picture: Picture, world: World) -> None:
    rows, flame = slots(world.query(Flame)), world.storage.columns(Flame)
    body = flame["body"][rows]
    burning = (flame["power"][rows] > 0.02) & (
        (body == 0) | (world.storage.slots.ids[body & ROW_MASK] == body)
    )
    rows, body = rows[burning], body[burning]
    if not len(rows):
        return
    flicker = 1 + 0.1 * np.sin(71 * picture.time + 2.4 * rows) + 0.06 * np.sin(113 * picture.time + rows)
    full, power = flame["length"][rows], flame["power"][rows]
    half, radius = 0.5 * full * power * flicker, _FLAME_WIDTH * full * np.sqrt(power)
    direction = unit(flame["direction"][rows])
    picture.clear.append(
        batch(
            _CONE,
            len(rows),
            slot=np.where(body, body & ROW_MASK, rows),
            position=flame["at"][rows] + direction * half[:, None],
            rotation=turn_up_to(direction),
            scale=np.stack([radius, half, radius, 0 * half], axis=1),
            color=linear("#ff7a2e"),
            accent=linear("#fff3c4"),
            opacity=0.9,
            pattern=FLAME,
        )
    )
