"""The solver's scratch memory. None of it outlives a tick."""

from __future__ import annotations

from typing import Annotated, Any

from ....kernels import F32, I8, I32, WIDTH, Column, Struct, Tables, Wide, WideInt, formula, lane_numbers
from ....kernels.vectors import Quat32, Sym32, Vec, Vec32, WideQuat, WideSym, WideVec
from ...state.bodies import Bodies
from ...state.islands import Islands
from ...state.pairs import MAX_POINTS, Pairs
from .joint_tables import JointBatch, JointColumns

COLORS = 63
"""No body appears twice in a colour. The last takes what fits in no other, one constraint a batch."""

IMPACT_ITERATIONS = 12
"""Of impacts in a sub-step. Whatever is still closing after them meets without a bounce."""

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
    padding: Annotated[Column[F32], 2]


class BodyBatch(Struct):
    rows: WideInt
    slots: WideInt
    start: WideQuat  # the principal frame as the tick began
    turned: WideQuat  # since then, in that frame
    axes: WideQuat
    inverse_moments: WideVec
    steady: Wide  # 1 if it keeps its ω as it moves: it is kinematic, or has a locked axis
    tumbling: Wide
    inverse_mass: WideVec
    inverse_inertia: WideSym
    acceleration: WideVec
    torque: WideVec
    suspended_linear: WideVec  # what the warm start did, while impacts are resolved
    suspended_angular: WideVec


class BatchIndices(Struct):
    """Who is in a batch of constraints. A spare lane has source 0, or -1 for joints, and idle slots."""

    sources: Annotated[Column[I32], WIDTH]  # rows of the contacts, or of the links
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
    restitution: Wide
    rolling: Wide
    rolling_mass: Wide
    bouncy: bool  # in any lane
    rolls: bool
    tumbling: bool
    padding: Annotated[Column[I8], 29]


class Entry(Struct):
    source: I32
    a: I32
    b: I32
    color: I32


class Extent(Struct):
    low: Vec
    high: Vec


class Account(Struct):
    """The energy of a body, in J, and then of an island."""

    gain: float  # in this tick, beyond the work done on it
    kinetic: float
    surplus: float
    recent: float
    elastic: float  # what its joints hold by stretching under its weight
    weight: float  # N
    mass: float
    momentum: Vec
    alarm: float  # from 0 to 1
    calm: float  # what its motion is to be multiplied by
    jointed: bool
    checked: bool
    pinned: bool  # by a lock, or by something that cannot be pushed


class ConstraintSet(Tables):
    """The contacts, or the joints, sorted into batches by colour."""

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
    relative_error: Column[float]  # by row: its contacts' error, as a share of its thickness
    extents: Column[Extent]  # by the root of an island
    accounts: Column[Account]  # by row
    slot: Column[I32]  # by row
    rows: Column[I32]  # the dynamic bodies and then the kinematic ones, each padded to whole batches
    dynamic_batches: int
    body_batches: int
    colors_taken: Column[int]  # by slot, a bit each
    last_color: Column[I32]
    color_count: int
    contacts: ConstraintSet
    joints: ConstraintSet
    velocities: Column[Twist]  # by slot
    changes: Column[Twist]
    accelerations: Column[Twist]  # linear: from forces, for impacts. Angular: from tumbling, for joints
    solver_bodies: Column[SolverBody]
    body_batch: Column[BodyBatch]
    contact_batch: Column[ContactBatch]
    joint_batch: Column[JointBatch]
    joint_columns: JointColumns
    flags: Column[int]  # raised during a solve: 0 if anything is bouncy, then each round that had an impact
    keeps_books: bool  # of energy, in this tick
    substeps: int
    h: float


@formula
def lanes_of(column: Column[I32]) -> Any:
    return column[lane_numbers()]
