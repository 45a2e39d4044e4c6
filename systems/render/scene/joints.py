"""Joints as things that can be seen: ropes, rods, coils, rails and pins."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....ecs import RigidBody, World
from ....ecs.body.dynamics import DYNAMIC
from ....ecs.fields.entity import ROW_MASK
from ....geometry import Cylinder
from ....kernels.vectors import Vec, as_array, quat, rotate
from ...joints.component import Joint
from ...joints.kinds import BALL, DISTANCE, FIXED, GEAR, HINGE, PULLEY, SIX_AXIS, SLIDER, SPRING
from ...joints.kinds.description import UNLIMITED
from .components import Appearance
from .frame import Batch, batch
from .palette import linear
from .poses import Poses, lengths, radii, turn_up_to, unit

_ROD = Cylinder(1, 2)
_THICKNESS = 0.035  # a drawn joint's radius, over that of the body that it holds
_ROPE = np.linspace(0, 1, 9)
_COIL = np.linspace(0, 1, 81)
_TURNS = 8  # of a coil
_COIL_WIDTH = 5.0  # its radius, over its wire's
_MAX_JOINTS = 2000  # joints; with more, only ropes, rods and springs are drawn


class _DrawnJoints(NamedTuple):
    rows: np.ndarray
    a: np.ndarray  # the anchors, in the world
    b: np.ndarray
    axis: np.ndarray
    radius: np.ndarray  # [n, 1]

    def where(self, chosen: np.ndarray) -> _DrawnJoints:
        return _DrawnJoints(*(column[chosen] for column in self))


def joint_batches(world: World, poses: Poses) -> list[Batch]:
    rows, joint = world.storage.store(Joint).rows, world.storage.columns(Joint)
    rows = rows[~joint["broken"][rows] & (joint["kind"][rows] != GEAR)]
    rows = rows[np.isin(joint["kind"][rows], (DISTANCE, SPRING, PULLEY))] if len(rows) > _MAX_JOINTS else rows
    looks = {row: world.storage.entity_at(row)[Appearance] for row in rows[_dressed(world, rows)].tolist()}
    rows = rows[~np.isin(rows, [row for row, look in looks.items() if not look.visible])]
    if not len(rows):
        return []
    a, b = (np.where(joint[side][rows], joint[side][rows] & ROW_MASK, -1) for side in "ab")
    drawn = _DrawnJoints(
        rows,
        poses.points(a, joint["_anchor_a"][rows]),
        poses.points(b, joint["_anchor_b"][rows]),
        poses.directions(a, as_array(rotate(quat(joint["_frame_a"][rows]), Vec(1.0, 0.0, 0.0)))),
        _THICKNESS * np.minimum(radii(world, b), 1.0)[:, None],
    )
    kind, (low, high), paid_out = (
        joint["kind"][rows],
        joint["_settings"][rows, :2].T,
        joint["_paid_out"][rows],
    )
    span = lengths(drawn.b - drawn.a)[:, 0]
    full = np.where(paid_out > 0, paid_out, np.where(high < UNLIMITED, high, span))
    wheels = joint["_wheel_a"][rows], joint["_wheel_b"][rows]
    rope, rail = (kind == DISTANCE) & (low < high), (kind == SLIDER) & (high - low < UNLIMITED)
    pinned = np.isin(kind, (FIXED, BALL, HINGE, SIX_AXIS))
    strands = [
        (drawn.where(kind == PULLEY), np.stack([drawn.a, *wheels, drawn.b], axis=1)[kind == PULLEY], "sand"),
        (*_ropes(drawn.where(rope), full[rope], unit(world.settings.gravity)), "sand"),
        (*_rods(drawn.where((kind == DISTANCE) & ~rope)), "steel"),
        (*_coils(drawn.where(kind == SPRING)), "steel"),
        (*_rails(drawn.where(rail), low[rail], high[rail]), "steel"),
        (*_pins(drawn.where(kind == HINGE)), "ink"),
    ]
    for body in (a, b):
        armed = pinned & _is_dynamic(world, body)
        strands.append((*_rods(drawn.where(armed)._replace(a=poses.position[body[armed]])), "steel"))
    colors = {row: look.color for row, look in looks.items() if look.color}
    return [_tubes(held, points, color, colors) for held, points, color in strands if len(points)]


def _dressed(world: World, rows: np.ndarray) -> np.ndarray:
    """The appearance of an entity that is also a body is the body's."""
    return world.storage.store(Appearance).present[rows] & ~world.storage.store(RigidBody).present[rows]


def _is_dynamic(world: World, rows: np.ndarray) -> np.ndarray:
    body = world.storage.store(RigidBody)
    return (rows >= 0) & body.present[rows] & (body.columns["kind"][rows] == DYNAMIC)


def _between(drawn: _DrawnJoints, shares: np.ndarray) -> np.ndarray:
    return drawn.a[:, None] + (drawn.b - drawn.a)[:, None] * shares[:, None]


def _rods(drawn: _DrawnJoints) -> tuple[_DrawnJoints, np.ndarray]:
    return drawn, np.stack([drawn.a, drawn.b], axis=1)


def _ropes(drawn: _DrawnJoints, full: np.ndarray, down: np.ndarray) -> tuple[_DrawnJoints, np.ndarray]:
    """A slack rope hangs as a parabola of about its length."""
    span = lengths(drawn.b - drawn.a)[:, 0]
    slack = np.clip(full - span, 0, 2 * span + 1)
    sag = np.sqrt(3 / 8 * span * slack + slack * slack / 4)
    return drawn, _between(drawn, _ROPE) + (sag[:, None] * 4 * _ROPE * (1 - _ROPE))[..., None] * down


def _coils(drawn: _DrawnJoints) -> tuple[_DrawnJoints, np.ndarray]:
    way = unit(drawn.b - drawn.a)
    side = unit(np.cross(way, (0.31, 0.53, 0.79)))  # a slant that no spring is likely to have
    angle, width = 2 * np.pi * _TURNS * _COIL, np.minimum(12 * np.minimum(_COIL, 1 - _COIL), 1)
    around = side[:, None] * np.cos(angle)[:, None] + np.cross(way, side)[:, None] * np.sin(angle)[:, None]
    return drawn, _between(drawn, _COIL) + _COIL_WIDTH * drawn.radius[:, None] * width[:, None] * around


def _rails(drawn: _DrawnJoints, low: np.ndarray, high: np.ndarray) -> tuple[_DrawnJoints, np.ndarray]:
    return _rods(
        drawn._replace(a=drawn.a + drawn.axis * low[:, None], b=drawn.a + drawn.axis * high[:, None])
    )


def _pins(drawn: _DrawnJoints) -> tuple[_DrawnJoints, np.ndarray]:
    reach = 6 * drawn.radius * drawn.axis
    return _rods(drawn._replace(a=drawn.b - reach, b=drawn.b + reach, radius=2 * drawn.radius))


def _tubes(drawn: _DrawnJoints, points: np.ndarray, usual: str, colors: dict[int, str]) -> Batch:
    """A cylinder from each point of each joint to the next."""
    steps, each = np.diff(points, axis=1).reshape(-1, 3), points.shape[1] - 1
    radius, color = np.repeat(drawn.radius, each, axis=0), np.tile(linear(usual), (len(points), 1))
    for row, name in colors.items():
        color[drawn.rows == row] = linear(name)
    return batch(
        _ROD,
        len(steps),
        position=points[:, :-1].reshape(-1, 3) + steps / 2,
        rotation=turn_up_to(steps),
        scale=np.hstack([radius, lengths(steps) / 2 + radius / 4, radius, 0 * radius]),
        color=np.repeat(color, each, axis=0),
        gloss=0.3,
    )
