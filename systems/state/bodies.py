"""Every body as the kernels see it: the ECS's own columns, and what the simulation keeps beside them."""

from __future__ import annotations

from typing import Any

from ...ecs.body.dynamics import DYNAMIC, STATIC, spin_of
from ...kernels import F32, I8, I32, WIDTH, Column, Struct, Tables, formula, inline, lane_numbers, select
from ...kernels.thread_pool import ThreadPool
from ...kernels.vectors import ZERO, Mat, Quat, Vec, conjugate, dot, rotate, unit
from ..colliders.shape_table import ShapeTable

# What has been done to an entity from outside since the simulation last looked: bits of `changes`.
FORCED = 1  # its accumulator was written
DISTURBED = 2  # it must wake
MOVED = 4  # and so must its neighbours
RESHAPED = 8  # and its pairs must be looked at afresh

# Values of `activity`.
INERT, AWAKE, ASLEEP = range(3)

# Values of `overlap`: see collision/contacts/initial_overlap.py.
CLEAR, JUST_PLACED, EMBEDDED = range(3)


class BodyState(Struct):
    """What the simulation remembers of an entity."""

    low: Vec  # its fat AABB: pairs exist exactly where these overlap
    high: Vec
    first_edge: I32  # of its list of pairs, or 0
    degree: I32  # the length of that list
    next_sleeper: I32  # the ring of its island, while it sleeps
    still_for: F32  # s
    last_speed: F32  # m/s in the last tick, for sleep
    earlier_speed: F32  # and in the one before
    substep_hold: F32  # s for which `substep_level` stays after it was last needed
    skin: F32  # m that a character keeps clear of everything; 0 for any other body
    substep_level: I8  # the level of extra sub-steps that it needs
    boxed: bool  # it has a fat AABB
    needs_box: bool
    dynamic: bool
    clamped: bool  # by continuous collision, in the last tick
    overlap: I8  # whether it was placed inside something, and is still on its way out
    sleeper: I32  # 1 + its id's generation, from its `BodySleep` until its `BodyWake`; otherwise 0


class Motion(Struct):
    """How a body is expected to move in this tick."""

    travel: Vec  # of its centre of mass, m
    turn: Vec  # a rotation vector
    angle: float  # its length


class DragFactors(Struct):
    """Implicit drag: the shares of a body's net force and torque that its drag takes up within the tick."""

    linear: float
    flow: Vec  # along this direction its squared length is added to `linear`
    angular: float


class JointEdges(Tables):
    """The joints, as far as islands, collision and colouring need to know them."""

    joint: Column[I32]  # the row of its own entity
    a: Column[I32]  # a row, or -1 for the world
    b: Column[I32]
    count: int
    version: int  # rises whenever they are listed again
    jointed: Column[bool]  # by row
    excluded: Column[int]  # the sorted `pair_key`s of bodies that do not collide


class Exclusions(Tables):
    """The pairs that do not collide, besides those that layers and joints keep apart."""

    groups: Column[int]  # by row: the id of its group's owner, or 0; empty in a world with no groups
    ignored: Column[int]  # sorted `pair_key`s
    dropped: Column[int]  # likewise, of those whose contacts a system has dropped in this tick


class Bodies(Tables):
    # Columns of the ECS, by row.
    ids: Column[int]
    position: Column[Vec]
    rotation: Column[Quat]
    previous_position: Column[Vec]
    previous_rotation: Column[Quat]
    has_body: Column[bool]
    disabled: Column[bool]
    kind: Column[I8]
    momentum: Column[Vec]
    angular_momentum: Column[Vec]
    mass: Column[float]
    center: Column[Vec]
    inverse_mass: Column[float]
    inverse_moments: Column[Vec]
    axes: Column[Quat]
    locks: Column[I8]
    gravity_scale: Column[float]
    spin_is_asked: Column[bool]
    sleep_is_asked: Column[bool]
    force: Column[Vec]
    torque: Column[Vec]
    turning: Column[bool]
    body_force: Column[Vec]
    body_torque: Column[Vec]
    leverage: Column[Mat]
    rate_of_position: Column[Vec]
    rate_of_rotation: Column[Quat]
    net_force: Column[Vec]
    net_torque: Column[Vec]
    is_free: Column[bool]
    # The simulation's state, by row.
    state: Column[BodyState]
    activity: Column[I8]
    changes: Column[I8]
    # Derived from the above.
    collider: Column[I32]  # a row of the shape table, or -1
    motion: Column[Motion]
    constrained: Column[bool]  # it has contacts or joints in this tick
    drag_factors: Column[DragFactors]
    has_drag_factors: bool  # they have been set in this tick
    # Lists of rows, ascending. Each repeats its last row up to a whole number of lanes.
    moving: Column[I32]  # awake, whether dynamic or kinematic
    moving_count: int
    awake: Column[I32]  # awake and dynamic: what forces act on
    awake_count: int
    free: Column[I32]  # moving, and not by the solver
    free_count: int
    lists_are_stale: bool
    runaway: Column[int]  # one number: how far from the end of `moving` the first body with wild values is
    rows: int  # how many have ever been used
    copy_rows: int  # in a batch, how many rows each copy has; otherwise 0
    dt: float
    gravity: Vec
    min_bounce_speed: float
    shape_table: ShapeTable
    joint_edges: JointEdges
    exclusions: Exclusions
    thread_pool: ThreadPool


@formula
def eight(rows: Column[I32], batch: int) -> Any:
    """The lanes of one batch of a padded list."""
    return rows[lane_numbers() + batch * WIDTH]


@formula
def batches(count: int) -> int:
    return (count + WIDTH - 1) >> 3


@inline
def pad(rows: Column[I32], count: int) -> None:
    """Lanes that repeat a row all work out the same values, so storing them twice is harmless."""
    for i in range(count, batches(count) * WIDTH):
        rows[i] = rows[count - 1]


@formula
def pair_key(a: Any, b: Any) -> Any:
    return select(a < b, (a << 32) | b, (b << 32) | a)


@formula
def kind_of(bodies: Bodies, row: int) -> int:
    return select(bodies.has_body[row] & ~bodies.disabled[row], bodies.kind[row], STATIC)


@formula
def is_dynamic(bodies: Bodies, row: int) -> bool:
    return kind_of(bodies, row) == DYNAMIC


@formula
def in_solver(bodies: Bodies, row: Any) -> Any:
    """Whether the solver, and not the integrator, moves an awake body."""
    return bodies.constrained[row] & bodies.state[row].dynamic


@formula
def up_of(bodies: Bodies) -> Vec:
    """Against gravity, or along y where there is none."""
    return select(dot(bodies.gravity, bodies.gravity) > 0.0, -unit(bodies.gravity), Vec(0.0, 1.0, 0.0))


@formula
def center_of(bodies: Bodies, row: Any) -> Vec:
    """x, the centre of mass in the world."""
    return bodies.position[row] + rotate(bodies.rotation[row], bodies.center[row])


@formula
def frame_of(bodies: Bodies, row: Any) -> Quat:
    """From the principal axes to the world."""
    return bodies.rotation[row] * bodies.axes[row]


@formula
def velocity_of(bodies: Bodies, row: Any) -> Vec:
    return bodies.momentum[row] * bodies.inverse_mass[row]


@formula
def angular_velocity_of(bodies: Bodies, row: Any) -> Vec:
    return spin_of(frame_of(bodies, row), bodies.inverse_moments[row], bodies.angular_momentum[row])


@formula
def clear_drag_factors(bodies: Bodies, row: Any) -> None:
    factors = bodies.drag_factors[row]
    factors.linear, factors.flow, factors.angular = 0.0, ZERO, 0.0


@formula
def start_pose(bodies: Bodies, row: Any) -> tuple[Vec, Quat]:
    """The origin and rotation as this tick began."""
    q = bodies.previous_rotation[row]
    moved = abs(q.x) + abs(q.y) + abs(q.z) + abs(q.w) > 0.0
    return select(moved, (bodies.previous_position[row], q), (bodies.position[row], bodies.rotation[row]))


@formula
def move(bodies: Bodies, row: Any, travel: Vec, rotation: Quat) -> None:
    """Carry the centre of mass along `travel`, and turn the body about it to `rotation`."""
    center = bodies.center[row]
    swing = rotate(bodies.rotation[row], center) - rotate(rotation, center)
    bodies.position[row] = bodies.position[row] + (travel + swing)
    bodies.rotation[row] = rotation


@formula
def displace(bodies: Bodies, row: Any, travel: Vec, rotation: Quat) -> None:
    """`move`, as a correction: L turns with the body, or a slender one's energy could multiply."""
    turn = rotation * conjugate(bodies.rotation[row])
    bodies.angular_momentum[row] = rotate(turn, bodies.angular_momentum[row]) + ZERO
    move(bodies, row, travel, rotation)
