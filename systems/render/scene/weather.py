"""Draws water, and streaks that show the wind. Both depend only on the world's time, so they rewind."""

from __future__ import annotations

import math

import numpy as np

from ....ecs import Entity, World
from ....geometry import Box
from ....kernels.vectors import quat, unrotate, vec
from ...forces.water import Water
from ...forces.wind import Wind, wind_at
from .components import Appearance
from .frame import WATER, Lines, Picture, batch, lines
from .palette import linear
from .poses import Poses, lengths, slot
from .view import View

_CUBE = Box(2)
_WATER_COLOR = "#2aa5c9"
_STREAKS = 110  # of one wind
_MOST_WINDS = 8
_STREAK_LIFE = 1.1  # s
_STREAK_SPAN = np.linspace(0, 0.16, 4)  # s of travel from a streak's head to each of its joints
_OVERLAP = 0.02  # m that water is drawn into its floor and walls, which would flicker if they were flush
_CALM = 2.0  # m/s, below which streaks fade away
_SCATTER = np.array([0.8191725134, 0.6710436067, 0.5497004779])  # its multiples fill a cube evenly


def add_water(picture: Picture, world: World, poses: Poses) -> None:
    for entity in world.query(Water):
        water, row, look = entity[Water], slot(entity), entity.get(Appearance) or Appearance()
        if not look.visible:
            continue
        half, color = np.asarray(water.size) / 2, linear(look.color or _WATER_COLOR)
        picture.pools.append(np.concatenate([poses.position[row], half, poses.rotation[row], color]))
        surface = batch(
            _CUBE,
            1,
            slot=row,
            position=(0, -_OVERLAP, 0),
            scale=(*half + _OVERLAP, 0),
            color=color,
            opacity=0.42 if look.opacity is None else look.opacity,
            glow=look.glow,
            pattern=WATER,
            gloss=0.85,
            flow=tuple(unrotate(quat(poses.rotation[row]), vec(water.flow))),
        )
        picture.clear.insert(0, surface)


def wind_streaks(world: World, poses: Poses, view: View, time: float) -> list[Lines]:
    winds = [entity for entity in world.query(Wind) if Appearance not in entity or entity[Appearance].visible]
    winds.sort(key=lambda entity: math.dist(poses.position[slot(entity)], view.target))
    return [_streaks(entity, poses, view, time) for entity in winds[:_MOST_WINDS]]


def _streaks(entity: Entity, poses: Poses, view: View, time: float) -> Lines:
    size, index = entity[Wind].size, np.arange(_STREAKS)
    lives, age = np.divmod(time / _STREAK_LIFE + index * 0.381966, 1)
    share = (index + _STREAKS * (lives % 997))[:, None] * _SCATTER % 1 - 0.5
    side = 2.0 ** math.ceil(math.log2(1.3 * view.distance))
    if size is None or min(size[0], size[2]) > side:
        # Each streak has copies all over the world, and the one nearest the target is drawn.
        box = side * np.array([1, 0.5, 1])
        middle = view.target + (share * box - view.target + box / 2) % box - box / 2
    else:
        middle, side = poses.points(slot(entity), share * size), max(size)
    velocity = wind_at(entity.world, middle)
    speed = lengths(velocity)
    velocity *= np.minimum(1, 0.6 * side / np.maximum(speed * _STREAK_LIFE, 1e-9))  # a gale would be a blur
    along = ((age[:, None] - 0.5) * _STREAK_LIFE - _STREAK_SPAN)[..., None]
    points = middle[:, None] + velocity[:, None] * along
    points[..., 1] += 0.012 * lengths(velocity) * np.sin(7 * along[..., 0] + index[:, None])
    opacity = np.sin(np.pi * age)[:, None] ** 2 * np.minimum(speed / _CALM, 1) * (0.8, 0.55, 0.25)
    return lines(points[:, :-1], points[:, 1:], "white", 1.8, opacity.ravel())
