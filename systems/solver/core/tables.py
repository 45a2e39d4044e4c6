"""The solver's scratch memory. None of it outlives a tick."""

from __future__ import annotations

from typing import Annotated, Any

from ....ecs import World
from ....kernels import (
    F32,
    I8,
    I32,
    WIDTH,
    Column,
    Struct,
    Tables,
    Wide,
    WideInt,
    formula,
    lane_numbers,
    maximum,
    select,
)
from ....kernels.vectors import Mat, Quat32, Sym32, Vec, Vec32, WideQuat, WideSym, WideVec
from ...state.bodies import AWAKE, Bodies
from ...state.islands import Islands
from ...state.pairs import MAX_POINTS, Pairs
from ...state.simulation import simulation_of

COLORS = 63
"""No body appears twice in a colour. The last takes what fits in no other, one constraint a batch."""

IMPACT_ITERATIONS = 12
"""Of impacts in a sub-step. Whatever is still closing after them meets without a bounce."""

REJECTED = 32
"""Added to the level of a body whose tick was not written back, and must be solved again."""

IDLE_SLOTS = 16
"""Slots that stand for whatever does not move. There are several so that threads write to different ones."""


class Twist(Struct):
    """A velocity, or a change of pose since the tick began. The angular part of that is Σ ω h."""

    linear: Vec32
    gap: F32
    angular: Vec32
    end: F32


class SolverBody(Struct):
    """A body's inverse mass now. All zero for one that cannot be pushed, but for a moving one's rotation."""

    inverse_mass: Vec32  # along each axis, since some may be locked
    tumbling: F32  # 1 if its inertia changes noticeably within a tick
    rotation: Quat32
    inverse_inertia: Sym32
    precessing: F32  # 1 if it is a solid of revolution whose contacts follow its axis
    padding: F32


class AxisOfRevolution(Struct):
    """Of a body that is precessing, or zero: its axis before the last sub-step, and how that moved it."""

    direction: Vec32
    followed: F32  # 1 or 0
    point: Vec32  # from the centre of mass
    after_point: F32
    swing: Vec32  # the change of `direction`
    after_swing: F32
    shift: Vec32  # and of `point`
    end: F32


class BodyBatch(Struct):
    rows: WideInt
    slots: WideInt
    start: WideQuat  # the principal frame as the tick began
    turned: WideQuat  # since then, in that frame
    axes: WideQuat
    inverse_moments: WideVec
    steady: Wide  # 1 if it keeps its ω as it moves: it is kinematic, or has a locked axis
    tumbling: Wide
    precessing: Wide
    inverse_mass: WideVec
    inverse_inertia: WideSym
    acceleration: WideVec
    torque: WideVec
    suspended_linear: WideVec  # what the warm start did, while impacts are resolved
    suspended_angular: WideVec
    axis: WideVec  # of revolution, in the principal frame
    axis_point: WideVec


class BatchIndices(Struct):
    """Who is in a batch of contacts. A spare lane has source 0 and idle slots."""

    sources: Annotated[Column[I32], WIDTH]  # rows of the contacts
    a: Annotated[Column[I32], WIDTH]  # slots
    b: Annotated[Column[I32], WIDTH]


class Impulses(Struct):
    """On B, in the current sub-step, in N·s. The fields are those of a `Contact`."""

    normal_impulses: Annotated[Column[Wide], MAX_POINTS]
    friction_impulse: WideVec
    rolling_impulse: WideVec


class ContactBatch(Struct):
    """Eight contacts in world axes. The fields that every pass reads come first."""

    a: WideInt
    b: WideInt
    normal: WideVec
    tangent: WideVec
    bitangent: WideVec
    arm_a: WideVec
    arm_b: WideVec
    inverse_mass_a: WideVec
    inverse_mass_b: WideVec
    inverse_inertia_a: WideSym
    inverse_inertia_b: WideSym
    along: Annotated[Column[Wide], MAX_POINTS]
    across: Annotated[Column[Wide], MAX_POINTS]
    radius: Wide
    impulses: Impulses
    separations: Annotated[Column[Wide], MAX_POINTS]
    normal_masses: Annotated[Column[Wide], MAX_POINTS]  # 1 / Kᵢᵢ
    couplings: Annotated[Column[Wide], 6]  # Kᵢₖ
    friction: Wide
    belt_along: Wide
    belt_across: Wide
    inverse_tangent_mass: WideSym  # slip per unit of friction impulse
    tangent_mass: WideSym  # its inverse
    first_separations: Annotated[Column[Wide], MAX_POINTS]
    total: Wide  # the normal impulses of all sub-steps
    steady_load: Wide  # N: the load that it came into the tick with
    interval: Wide  # s over which `impulses` act
    speed: Wide
    precessing: Wide  # above 0 if either body is
    restitution: Wide
    rolling: Wide
    rolling_mass: Wide
    # For `turning.py`.
    carried: Wide  # 1 if it turns with its bodies
    rocker: Wide  # 1 if it goes with a point of B, -1 with one of A, or 0
    pivot: Wide
    lag_along: Wide  # what has been added to the belt's speeds
    lag_across: Wide
    bouncy: bool  # in any lane
    rolls: bool
    tumbling: bool
    following: bool  # it has a rocker, or a body is precessing
    any_carried: bool
    padding: Annotated[Column[I8], 59]


class ArticulatedContact(ContactBatch):
    """Eight contacts with a link, whose inverse inertia in its mechanism is a full 6×6 matrix."""

    linear_a: WideSym
    linear_b: WideSym
    coupling_a: Annotated[Mat, "f32", "wide"]  # the velocity that a torque gives
    coupling_b: Annotated[Mat, "f32", "wide"]
    applied_linear: WideVec  # the impulses on B that the mechanism has yet to take
    applied_angular: WideVec
    # To undo a pass.
    saved_impulses: Impulses
    saved_total: Wide
    saved_speed: Wide
    saved_motion: Annotated[Column[WideVec], 4]


# Values of `pair_roles`: coloured, taken by the joint solver, or coloured in a pile of mechanisms.
PLAIN, ARTICULATED, PILED = range(3)


class Entry(Struct):
    source: I32
    a: I32
    b: I32
    color: I32


class Extent(Struct):
    low: Vec
    high: Vec
    count: int
    thickness: float  # the sum of its bodies'


class ConstraintSet(Tables):
    """The contacts, sorted into batches by colour."""

    entries: Column[Entry]
    entry_count: int
    indices: Column[BatchIndices]
    starts: Annotated[Column[I32], COLORS + 1]  # of each colour's batches
    filled: Annotated[Column[I32], COLORS]


class Solver(Tables):
    """What is solved together: every island that takes the same number of sub-steps."""

    bodies: Bodies
    pairs: Pairs
    islands: Islands
    level: Column[I8]  # by row: its island takes more sub-steps, by `substeps_at`
    min_level: Column[I8]  # by row: asked for this tick alone
    relative_error: Column[float]  # by row: its contacts' error, as a share of its thickness
    extents: Column[Extent]  # by the root of an island
    slot: Column[I32]  # by row
    rows: Column[I32]  # the dynamic bodies and then the kinematic ones, each padded to whole batches
    dynamic_batches: int
    body_batches: int
    colors_taken: Column[int]  # by slot, a bit each
    last_color: Column[I32]
    color_count: int
    contacts: ConstraintSet
    velocities: Column[Twist]  # by slot
    changes: Column[Twist]
    accelerations: Column[Twist]  # from forces, for impacts
    solver_bodies: Column[SolverBody]
    axes_of_revolution: Column[AxisOfRevolution]
    body_batch: Column[BodyBatch]
    contact_batch: Column[ContactBatch]
    flags: Column[int]  # raised during a solve: 0 if anything is bouncy, then each round that had an impact
    present_level: int
    max_level: int
    substeps: int
    h: float
    overlap_share: float  # see `defer_overlaps`
    # What the joint solver has planned.
    has_joints: bool
    pair_roles: Column[I8]  # by place in `pairs.near`
    isolated: Column[bool]  # by row: its mechanism is stepped apart from the rest
    isolated_stages: int  # the first stages, each a batch of such mechanisms
    isolated_starts: Column[I32]  # of each one's batches of bodies, which follow `body_batches`
    has_rejected: bool  # some rows' levels have `REJECTED` added
    joint_stages: int  # no two batches of a stage share a dynamic body
    joint_starts: Column[I32]  # of each stage's batches
    joints_touch_colors: bool  # some mechanism has coloured contacts
    joint_kernel: int  # addresses, for `call_at`
    joint_tables: int
    joints_failed: bool


BY_SLOT = (
    "rows",
    "colors_taken",
    "last_color",
    "velocities",
    "changes",
    "accelerations",
    "solver_bodies",
    "axes_of_revolution",
)


def solver_of(world: World) -> Solver:
    sim = simulation_of(world)
    return Solver(bodies=sim.bodies, pairs=sim.pairs, islands=world.storage.scratch(Islands))


@formula
def slot_of(solver: Solver, row: Any) -> Any:
    """An idle one for the world, which is row -1, and for whatever does not move."""
    known = maximum(row, 0)
    return select((row >= 0) & (solver.bodies.activity[known] == AWAKE), solver.slot[known], 0)


@formula
def lanes_of(column: Column[I32]) -> Any:
    return column[lane_numbers()]
