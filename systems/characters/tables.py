"""The characters as kernels see them: their columns, and one of them during its move."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from ...ecs import World
from ...kernels import I32, Column, Struct, Tables, formula, inline, subroutine
from ...kernels.elementary_functions import cos
from ...kernels.vectors import ZERO, Mat, Quat, Vec, conjugate, cross, dot, matrix
from ..queries.scene import Scene, present_scene
from ..queries.search import Best, Search
from ..state.bodies import Bodies, angular_velocity_of, center_of, is_dynamic, velocity_of
from ..state.pairs import Pairs
from ..state.simulation import simulation_of
from .component import Character

SKIN = 1 / 30
"""Of the radius: a centimetre, for a person."""
GRAZE = 0.02
"""Of the skin: going no deeper than this into it is no hit, so that flush seams do not catch."""
STILL = 1e-6
"""Of the skin: a shorter move is not made."""

_MAX_TOUCHES = 8  # entities that one move notes; those that it stays beside are found anyway
_SLOPE_TOLERANCE = 1e-5  # of a cosine: a ramp built at exactly `max_slope` can be climbed


class Touch(Struct):
    other: int  # an id
    point: Vec
    normal: Vec  # toward the character
    force: float  # N


class Touches(Struct):
    """What a character's move met in this tick."""

    owner: int  # its id
    velocity: Vec  # with which it set out
    count: int
    items: Annotated[Column[Touch], _MAX_TOUCHES]


class Characters(Tables):
    """The component's columns, by row."""

    scene: Scene
    pairs: Pairs
    rows: Column[I32]
    present: Column[bool]
    radius: Column[float]
    height: Column[float]
    step_height: Column[float]
    max_slope: Column[float]
    velocity: Column[Vec]
    jump: Column[float]
    mass: Column[float]
    push_force: Column[float]
    traction: Column[float]
    free_velocity: Column[Vec]
    grounded: Column[bool]
    ground: Column[int]
    ground_normal: Column[Vec]
    load: Column[float]
    walk: Column[Vec]
    planned: Column[Vec]
    recorded: Column[Vec]
    slip: Column[Vec]
    carry: Column[Vec]
    spin: Column[Vec]
    acceleration: Column[Vec]
    hold: Column[Vec]
    loaded: Column[bool]
    pressed: Column[bool]
    last_position: Column[Vec]
    last_rotation: Column[Quat]
    # Scratch.
    place: Column[I32]  # by row: where its touches are
    touches: Column[Touches]
    misfits: Column[I32]  # rows whose body or collider must be changed
    changed: bool  # some body's `changes` were written
    dt: float
    gravity: Vec


class Ground(Struct):
    row: int  # -1 for none
    child: int
    triangle: int
    point: Vec  # where the capsule touches
    normal: Vec  # of the surface, which at an edge is not that of the touch
    top: Vec  # a point of that surface


class Mover(Struct):
    """One character, during its move."""

    row: int
    position: Vec
    axes: Mat
    up: Vec
    radius: float
    half_side: float  # from the capsule's middle to the centre of either end
    skin: float
    step_height: float
    steepest: float  # the least up · normal that it can stand on
    walk: Vec  # m/s, with its slip while it is on the ground
    slip: Vec  # m/s
    effort: float  # N of its `push_force` that it has used
    lifted_weight: float  # N: casts pass loose bodies that weigh no more
    lookahead: float  # s: how far on others are taken
    ignored: int  # a row, or -1
    carrier: int  # the row that it stood on when the tick began, or -1
    carry: Vec  # m/s, of the frame that it moves in: that of the carrier, which a jump keeps
    carrier_correction: Vec  # m/s, added to the carrier's velocity
    ground: Ground
    hit: Best  # of the last cast
    search: Search


@formula
def level(mover: Mover, vector: Vec) -> Vec:
    """The part of a vector that is square to up."""
    return vector - mover.up * dot(vector, mover.up)


@formula
def is_gentle(mover: Mover, normal: Vec) -> bool:
    return dot(normal, mover.up) >= mover.steepest


@inline
def is_loose(characters: Characters, row: int) -> bool:
    """Whether it is a body that a character can push."""
    return is_dynamic(characters.scene.bodies, row) and not characters.present[row]


@formula
def free_acceleration(characters: Characters, row: int) -> Vec:
    """By gravity and the other forces."""
    return characters.gravity * characters.scene.bodies.gravity_scale[row] + characters.acceleration[row]


@subroutine
def point_velocity(bodies: Bodies, row: int, point: Vec) -> Vec:
    if not bodies.has_body[row]:
        return ZERO
    return velocity_of(bodies, row) + cross(angular_velocity_of(bodies, row), point - center_of(bodies, row))


@inline
def is_jointed(bodies: Bodies, row: int) -> bool:
    edges = bodies.joint_edges
    return edges.count > 0 and row < len(edges.jointed) and edges.jointed[row]


@inline
def is_ready(characters: Characters, row: int) -> bool:
    return characters.scene.bodies.collider[row] >= 0 and is_dynamic(characters.scene.bodies, row)


@subroutine
def prepare(characters: Characters, mover: Mover, row: int) -> None:
    """Its size is that of its collider, which may be waiting for room to grow."""
    bodies, search = characters.scene.bodies, mover.search
    capsule = bodies.shape_table.children[bodies.shape_table.colliders[bodies.collider[row]].first]
    mover.row, mover.position, mover.axes = row, bodies.position[row], matrix(conjugate(bodies.rotation[row]))
    mover.up, mover.radius, mover.skin = mover.axes.y, capsule.rounding, SKIN * capsule.rounding
    mover.half_side, mover.step_height = capsule.half.y, characters.step_height[row]
    mover.steepest = cos(characters.max_slope[row]) - _SLOPE_TOLERANCE
    mover.walk, mover.slip, mover.carry = ZERO, characters.slip[row], characters.carry[row]
    mover.lookahead, mover.lifted_weight, mover.effort = 0.0, -1.0, 0.0
    mover.ignored, mover.carrier, mover.carrier_correction, mover.ground.row = -1, -1, ZERO, -1
    search.layers, search.own_layers, search.sensors = capsule.collides_with, capsule.layer, False
    search.limit, search.margin, search.nearest = 1.0, GRAZE * mover.skin, False


@subroutine
def note_touch(characters: Characters, mover: Mover, row: int, point: Vec, normal: Vec, force: float) -> None:
    """An entity is noted once: where it is pressed, or else where it was first met."""
    touches, other, place = (
        characters.touches[characters.place[mover.row]],
        characters.scene.bodies.ids[row],
        0,
    )
    while place < touches.count and touches.items[place].other != other:
        place += 1
    if place < _MAX_TOUCHES and (place == touches.count or force > 0.0):
        touch, touches.count = touches.items[place], max(touches.count, place + 1)
        touch.other, touch.point, touch.normal, touch.force = other, point, normal, force


@inline
def note_hit(characters: Characters, mover: Mover) -> None:
    note_touch(characters, mover, mover.hit.row, mover.hit.point, mover.hit.normal, 0.0)


class _Binding:
    def __init__(self, world: World) -> None:
        self.characters = Characters(scene=present_scene(world), pairs=simulation_of(world).pairs)
        self.bound_to: tuple[int, int] = (-1, -1)


def characters_of(world: World) -> Characters:
    binding, storage = world.storage.scratch(_Binding), world.storage
    characters = binding.characters
    if binding.bound_to != (storage.layout_version, storage.structure_version):
        binding.bound_to, store = (
            (storage.layout_version, storage.structure_version),
            storage.store(Character),
        )
        for name, column in store.columns.items():
            setattr(characters, name.lstrip("_"), column)
        characters.present, characters.rows = store.present, store.rows.astype(np.int32)
        characters.reserve(store.count, "touches", "misfits")
        characters.reserve(len(store.present), "place")
    return characters
