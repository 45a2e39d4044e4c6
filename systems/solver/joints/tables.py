"""The joint solver's memory: structures, which are cached, and batches, which last for a tick."""

from __future__ import annotations

from typing import Annotated, Any

from ....kernels import I32, WIDTH, Column, Struct, Tables, Wide, WideInt, formula, tail
from ....kernels.vectors import Sym, WideSym, WideVec
from ...joints.columns import JointColumns
from ...joints.kinds.coordinates import Coordinate, Geometry, Pose, Quat64, Spatial64, Vec64, Wide64
from ...joints.kinds.description import AXES
from ..core.tables import ArticulatedContact, BatchIndices, Solver

# What a row does.
LOCK, LIMIT, DRIVE, WINCH, VECTOR_DRIVE = range(5)

# How a structure is solved.
DIRECT, ITERATED, ITERATED_POINT = range(3)

# What touches a mechanism in this tick. Coloured contacts see only their link's own mass.
UNTOUCHED, ARTICULATED_CONTACTS, COLORED_CONTACTS = range(3)


class Structure(Struct):
    """What mechanisms with the same joints in the same arrangement share. Its parts count from its first."""

    method: I32
    has_loops: I32
    link_count: I32  # of dynamic bodies
    body_count: I32  # those, and then one for each end of a joint that is not dynamic
    joint_count: I32
    coordinate_count: I32
    row_count: I32
    entry_count: I32
    first_link: I32
    first_joint: I32
    first_coordinate: I32
    first_row: I32
    first_entry: I32


class LinkLayout(Struct):
    first_term: I32  # in `terms`
    end_term: I32
    first_product: I32  # in `products`
    first_row: I32  # the first to act on it. The others lie on the path from there to the root
    source: I32  # the link whose body this is, which is another if a hub has been split
    pieces: I32  # how many links that body is


class Term(Struct):
    """A row's Jacobian for one link."""

    row: I32
    coordinate: I32
    side: I32
    angular: I32  # as in `CoordinateBodies`
    first_partner: I32  # the link's first term of this row; the product is needed with each from there on


class JointLayout(Struct):
    kind: I32
    signature: I32
    member: I32  # its place among its mechanism's joints, or -1 for the weld of a split hub
    a: I32  # bodies; or for a gear, coordinates
    b: I32
    first_coordinate: I32
    coordinate_count: I32
    main: I32  # an axis
    spatial: I32
    apart: I32
    drives: Annotated[Column[I32], AXES]  # coordinates, counted from its first
    first_row: I32
    end_row: I32


class RowLayout(Struct):
    """Rows are in the order of elimination."""

    role: I32
    joint: I32
    axis: I32
    coordinate: I32
    end_coordinate: I32  # a gear's row sums two
    first_entry: I32  # of its column of L, starting with the diagonal
    end_entry: I32
    depth: I32  # in the elimination tree


class Mechanism(Struct):
    structure: I32
    stage: I32  # no two of a stage share a dynamic body
    first_member: I32  # in `members`
    member_count: I32
    body: I32  # the row of one of its links
    contact: I32  # UNTOUCHED or the like
    piled: I32  # it touches another mechanism
    isolated: I32  # nothing else that moves acts on it, and nothing bounces
    mass: float


class Batch(Struct):
    """Eight mechanisms of one structure. Spare lanes repeat the first, so they store the same values."""

    mechanisms: Annotated[Column[I32], WIDTH]
    structure: I32
    contact: I32
    first_body: I32  # or its place in `point_batches`
    first_joint: I32
    first_coordinate: I32
    first_row: I32
    first_entry: I32
    first_group: I32
    end_group: I32
    factored: bool  # for the present poses and active set
    bouncy: bool
    forced: bool  # some joint has an effort
    time_left: float  # s from the present poses to the end of the tick
    interval: float  # s that the drives' impulses act over


class Body(Struct):
    velocity: Spatial64
    impulse: Spatial64  # not yet in `velocity`; zero between solves
    inverse_mass: Vec64
    inverse_inertia: Annotated[Sym, "f64", "wide"]
    first_velocity: Spatial64  # as the pass began
    pose: Pose
    trial: Pose  # after the sub-step
    start: Vec64  # the position as the tick began
    axes: Quat64
    inverse_moments: Vec64
    # Of the whole mechanism. Only its first link has these.
    inverse_total_mass: Wide64
    contraction: Wide64  # the largest share of its error that a Newton step has left in this tick
    rows: WideInt  # -1 for the world
    slots: WideInt


class WideJoint(Struct):
    geometry: Geometry
    total: Spatial64  # the impulse on b so far, about its anchor
    arm_b: Vec64
    next_anchor_a: Vec64  # these three wait for the tick to be accepted
    next_anchor_b: Vec64
    anchor_shift: Vec64
    tension: Wide64  # N; where contacts may cause impacts, only what has lasted for two ticks
    rows: WideInt
    padding: WideInt


class CoordinateBodies(Struct):
    a: I32
    b: I32
    angular: I32  # it is an angle, so its Jacobians are (0, −n) and (0, n)


class Row(Struct):
    """While it is active, J v + C (λ − base) = target. Otherwise λ = held."""

    active: Wide64  # 1 or 0
    impulse: Wide64  # λ
    residual: Wide64  # on its way through a solve; at the end, the change of λ
    inverse_pivot: Wide64  # 1 / D, or 0 if it is not active
    compliance: Wide64
    base: Wide64
    target: Wide64
    offset: Wide64  # what its coordinate's rate is besides J v
    curvature: Wide64  # J̇ v h / 2, to all orders
    drift: Wide64  # the rate that the game's moving of the anchors adds
    first_impulse: Wide64  # as the pass began
    applied: Wide64  # along the present Jacobian, and not yet in its joint's total
    held: Wide64
    sign: Wide64  # of λ, at a limit or at a drive's bound
    tolerance: Wide64  # the most error that one sub-step corrects
    interval: Wide64  # s that `impulse` acts over
    steady_load: Wide64  # the force that it came into the tick with
    # For limits.
    low: Wide64
    high: Wide64
    low_shift: Wide64  # since the last tick
    high_shift: Wide64
    low_speed: Wide64
    high_speed: Wide64
    min_rate: Wide64
    max_rate: Wide64
    # For drives.
    speed: Wide64
    position: Wide64  # that a spring pulls toward, or that a winch has paid out
    stiffness: Wide64
    damping: Wide64
    max_force: Wide64
    min_compliance: Wide64


class ContactGroup(Struct):
    """The articulated contacts of one link of a batch."""

    link: I32
    first_contact: I32
    end_contact: I32
    first_response: I32


class PointBatch(Struct):
    """Eight plain ball joints of a net, in float32. Their rows are the world's axes."""

    a: WideInt
    b: WideInt
    arm_a: WideVec  # both end at b's anchor, so that an impulse keeps angular momentum
    arm_b: WideVec
    inverse_mass_a: WideVec
    inverse_mass_b: WideVec
    inverse_inertia_a: WideSym
    inverse_inertia_b: WideSym
    impulse: WideVec
    error: WideVec
    curvature: WideVec
    inverse_pivots: WideVec
    factors: WideVec  # L's entries yx, zx and zy
    total: WideVec
    steady_load: Wide
    interval: Wide
    trust: Wide  # the share of `impulse` that warm starts the next sub-step
    slack: Wide  # of the trace, added to each pivot
    deferred: WideVec  # of `error`: not to be corrected in this tick
    offset: WideVec  # from a's centre of mass to b's, as the tick began
    anchor_a: WideVec
    anchor_b: WideVec
    rows: WideInt


class JointSolver(Tables):
    solver: Solver
    columns: JointColumns
    # The structures met so far.
    structures: Column[Structure]
    link_layouts: Column[LinkLayout]
    joint_layouts: Column[JointLayout]
    row_layouts: Column[RowLayout]
    coordinate_bodies: Column[CoordinateBodies]
    terms: Column[Term]
    products: Column[I32]  # the entry that each product of two terms adds to
    entry_rows: Column[I32]
    # The world's mechanisms, by stage and then by structure.
    mechanisms: Column[Mechanism]
    members: Column[I32]  # joint edges
    mechanism_of: Column[I32]  # by row: its place plus 1, -1 if its joints are iterated, or 0
    # For this tick.
    usual_substep: float  # s
    owner: Column[I32]  # by row: the mechanism, plus 1, that solves its contacts with this loose body
    first_contact: Column[I32]  # by row, of a list of its articulated contacts
    next_contact: Column[I32]  # by contact
    contact_pair: Column[I32]  # by contact
    batches: Column[Batch]
    groups: Column[ContactGroup]
    contact_indices: Column[BatchIndices]
    needed: Annotated[Column[int], 9]  # the lengths of those in `WORKSPACE`, and of the solver's `body_batch`
    bodies: Column[Body]
    joints: Column[WideJoint]
    coordinates: Column[Coordinate]
    rows: Column[Row]
    matrix: Column[Wide64]  # J M⁻¹ Jᵀ
    contacts: Column[ArticulatedContact]
    responses: Column[Spatial64]  # L⁻¹ J M⁻¹ of a link, along its path
    point_batches: Column[PointBatch]
    factors: Column[Wide64]  # L


WORKSPACE = ("bodies", "joints", "coordinates", "rows", "matrix", "contacts", "responses", "point_batches")


@formula
def structure_of(js: JointSolver, batch: Batch) -> Structure:
    return js.structures[batch.structure]


@formula
def bodies_of(js: JointSolver, batch: Batch) -> tuple[Column[Body], Column[LinkLayout]]:
    return tail(js.bodies, batch.first_body), tail(js.link_layouts, structure_of(js, batch).first_link)


@formula
def joints_of(js: JointSolver, batch: Batch) -> tuple[Column[WideJoint], Column[JointLayout]]:
    return tail(js.joints, batch.first_joint), tail(js.joint_layouts, structure_of(js, batch).first_joint)


@formula
def rows_of(js: JointSolver, batch: Batch) -> tuple[Column[Row], Column[RowLayout]]:
    return tail(js.rows, batch.first_row), tail(js.row_layouts, structure_of(js, batch).first_row)


@formula
def coordinates_of(js: JointSolver, batch: Batch) -> tuple[Column[Coordinate], Column[CoordinateBodies]]:
    first = structure_of(js, batch).first_coordinate
    return tail(js.coordinates, batch.first_coordinate), tail(js.coordinate_bodies, first)


@formula
def factors_of(js: JointSolver, batch: Batch) -> tuple[Column[Any], Column[I32]]:
    return tail(js.factors, batch.first_entry), tail(js.entry_rows, structure_of(js, batch).first_entry)


@formula
def cell(column: Column[Any], rows: Any, k: int) -> Any:
    """`column[rows][k]` for lanes of rows, which only a formula can write."""
    return column[rows][k]


@formula
def set_cell(column: Column[Any], rows: Any, k: int, value: Any) -> None:
    column[rows][k] = value + 0.0  # adding 0 turns -0 into +0, for the hash
