"""A rigid body: its momenta, which are its state, and the velocities and inertia that follow from them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from ...geometry.mass.properties import MassProperties, checked_inertia
from ...kernels import select
from ...kernels.vectors import (
    ZERO,
    Mat,
    Quat,
    Vec,
    as_array,
    cross,
    dot,
    matrix,
    quat,
    rotate,
    transposed,
    vec,
)
from ..fields.component import ADDED, Component, Rows
from ..fields.declaration import field, special
from ..fields.errors import InvalidValueError
from ..fields.kinds import Mat3, Quaternion, RowError, Vec3
from . import field_kernels
from .dynamics import (
    ALL_LOCKS,
    DYNAMIC,
    LOCKS,
    STATIC,
    allowed_angular_momentum,
    free_axes,
)
from .force_accumulator import ForceAccumulator, Space, StateDerivative, body_arm, checked_vector, in_world
from .mass import mass_cells
from .transform import Transform

if TYPE_CHECKING:
    from ..world import World

_FASTEST = 1e9  # m/s and rad/s: far beyond any game, and its square still fits the solver's float32
LIGHTEST, HEAVIEST = 1e-12, 1e18  # kg, for the same reason
_MAX_INERTIA = 1e30  # kg·m², likewise; the least is its inverse


def _cell(world: World, rows: Rows, name: str) -> Any:
    column = world.storage.columns(RigidBody)[name]
    return column.item(rows) if type(rows) is int and column.ndim == 1 else column[rows]


def _bound(world: World) -> field_kernels.BodyColumns:
    storage = world.storage
    tables = storage.scratch(field_kernels.BodyColumns)
    if tables._layout != storage.layout_version:
        tables._layout, columns = (
            storage.layout_version,
            storage.columns(Transform) | storage.columns(RigidBody),
        )
        for name in tables.field_names()[:-2]:
            setattr(tables, name, columns[name if name in columns else f"_{name}"])
    return tables


def _listed(world: World, rows: Rows, values: Any) -> field_kernels.BodyColumns:
    tables = _bound(world)
    tables.rows = np.array(rows, np.int64)
    tables.values = np.full((len(tables.rows), 3), values, float)
    return tables


def _inertia_of(world: World, rows: Rows) -> tuple[Quat, Vec]:
    """The principal frame in the world, and the inverse moments."""
    frame = quat(world.storage.columns(Transform)["rotation"][rows]) * quat(_cell(world, rows, "_axes"))
    return frame, vec(_cell(world, rows, "_inverse_moments"))


def _held(world: World, rows: Rows) -> Any:
    """The locks, all six for a static body."""
    return select(_cell(world, rows, "kind") == STATIC, ALL_LOCKS, _cell(world, rows, "_locks"))


def _velocity(world: World, rows: Rows) -> np.ndarray:
    columns = world.storage.columns(RigidBody)
    if type(rows) is int:
        return columns["momentum"][rows] * columns["_inverse_mass"].item(rows)
    return columns["momentum"][rows] * columns["_inverse_mass"][rows, None]


def _set_velocity(world: World, rows: Rows, velocity: Any) -> None:
    if type(rows) is int:
        field_kernels.write_velocity(_bound(world), rows, *velocity.tolist())
        return
    momentum = vec(velocity) * free_axes(_held(world, rows)) / _cell(world, rows, "_inverse_mass")
    world.storage.columns(RigidBody)["momentum"][rows] = as_array(momentum + ZERO)


def _spin(world: World, rows: Rows) -> np.ndarray:
    if type(rows) is int:
        return np.array(field_kernels.read_spin(_bound(world), rows))
    field_kernels.read_spins(tables := _listed(world, rows, 0.0))
    return np.asarray(tables.values)


def _set_spin(world: World, rows: Rows, spin: Any) -> None:
    if type(rows) is int:
        field_kernels.write_spin(_bound(world), rows, *spin.tolist())
    else:
        field_kernels.write_spins(_listed(world, rows, spin))


def _pose_changed(world: World, rows: Rows, what: str) -> None:
    """Turning a body keeps its L, unless its ω was set since it last moved, so the order does not matter."""
    asked = (what == ADDED or what == "rotation") and _cell(world, rows, "_spin_is_asked")
    if asked is not False and np.any(asked):
        rows = np.atleast_1d(rows)[np.atleast_1d(asked)]
        _set_spin(world, rows, _cell(world, rows, "_asked_spin"))


def _each_row(rows: Rows) -> list[int]:
    return [rows] if isinstance(rows, int) else np.atleast_1d(rows).tolist()


def _mass_of(world: World, row: int) -> tuple[MassProperties, dict[str, Any]]:
    columns = world.storage.columns(RigidBody)
    given = (world.storage.shared[columns[name].item(row)] for name in _MASS_SOURCES)
    return mass_cells(*given, columns["kind"].item(row) == DYNAMIC)


_MASS_SOURCES = ("_shape_mass", "_given_mass", "_given_center", "_given_inertia")


def update_mass(world: World, rows: Rows) -> None:
    """Bring the derived columns up to date, keeping each body's velocities."""
    columns = world.storage.columns(RigidBody)
    for row in _each_row(rows):
        cells = _mass_of(world, row)[1]
        rescaled = any(columns["momentum"][row].tolist()) and (
            cells["_inverse_mass"] != columns["_inverse_mass"][row] or _held(world, row)
        )
        velocity = _velocity(world, row) if rescaled else None
        spin = _spin(world, row) if any(columns["angular_momentum"][row].tolist()) else None
        for name, cell in cells.items():
            columns[name][row] = cell
        if velocity is not None:
            _set_velocity(world, row, velocity)
        if spin is not None:
            _set_spin(world, row, columns["_asked_spin"][row] if columns["_spin_is_asked"][row] else spin)


def has_given_mass(body: RigidBody) -> bool:
    return (body.ecs_values.get("mass") if body.ecs_view is None else body._given_mass) is not None


def set_mass_source(world: World, rows: Rows, source: str, values: list[Any]) -> None:
    column = world.storage.columns(RigidBody)[source]
    for row, value in zip(_each_row(rows), values, strict=True):
        column[row] = 0 if value is None else world.storage.shared.keep(value)
    update_mass(world, rows)


def _override(source: str, check: Callable[[Any], Any] = np.asarray) -> Callable[..., None]:
    def give(world: World, rows: Rows, value: Any) -> None:
        each = [value] * len(_each_row(rows)) if value is None or isinstance(rows, int) else value
        flat = [None if one is None else np.ravel(check(one)).tolist() for one in each]
        set_mass_source(world, rows, source, [f and tuple(f) for f in flat])

    return give


def _usable_inertia(inertia: Any) -> np.ndarray:
    tensor = checked_inertia(inertia)
    if not all(1 / _MAX_INERTIA <= moment <= _MAX_INERTIA for moment in tensor.diagonal().tolist()):
        raise ValueError(f"its moments must be from {1 / _MAX_INERTIA:g} to {_MAX_INERTIA:g} kg·m²")
    return tensor


def _inertia(world: World, rows: Rows) -> np.ndarray:
    if type(rows) is int:
        return np.array(_mass_of(world, rows)[0].inertia)
    tensors = [_mass_of(world, row)[0].inertia for row in _each_row(rows)]
    return np.array(tensors).reshape(*np.shape(rows), 3, 3)


_LOCK_NAMES = np.fromiter(
    (tuple(name for k, name in enumerate(LOCKS) if bits >> k & 1) for bits in range(ALL_LOCKS + 1)), object
)


def _locks(world: World, rows: Rows) -> Any:
    return _LOCK_NAMES[_cell(world, rows, "_locks")]


def _set_locks(world: World, rows: Rows, locks: Any) -> None:
    each = [locks] if isinstance(rows, int) else locks
    bits = [sum(1 << k for k, name in enumerate(LOCKS) if name in names) for names in each]
    world.storage.columns(RigidBody)["_locks"][np.atleast_1d(rows)] = bits
    _respect_locks(world, rows)


def _respect_locks(world: World, rows: Rows) -> None:
    columns, locks = world.storage.columns(RigidBody), _held(world, rows)
    columns["_spin_is_asked"][rows], columns["_asked_spin"][rows] = False, 0.0
    if locks if isinstance(locks, int) else locks.any():
        columns["momentum"][rows] = as_array(vec(columns["momentum"][rows]) * free_axes(locks) + ZERO)
        allowed = allowed_angular_momentum(
            *_inertia_of(world, rows), locks, vec(columns["angular_momentum"][rows])
        )
        columns["angular_momentum"][rows] = as_array(allowed + ZERO)


def _check_speed(world: World, rows: Rows, name: str, momentum: Any) -> None:
    """Raise if that P or L could mean a speed beyond the limit."""
    columns = world.storage.columns(RigidBody)
    inverse_mass = (
        columns["_inverse_mass"][rows] if name == "momentum" else columns["_inverse_moments"][rows, 0]
    )
    allowed = abs(momentum).max(-1) <= _FASTEST / inverse_mass
    if not allowed.all():
        unit = "m/s" if name == "momentum" else "rad/s"
        raise RowError(f"would give a speed above {_FASTEST:g} {unit}", int(np.argmin(allowed)))


def _asleep(world: World, rows: Rows) -> Any:
    asleep = world.storage.asleep(rows) | _cell(world, rows, "_sleep_is_asked")
    return bool(asleep) if isinstance(rows, int) else asleep


def _set_asleep(world: World, rows: Rows, asleep: Any) -> None:
    columns, rows = world.storage.columns(RigidBody), np.atleast_1d(rows)
    asked = columns["_sleep_is_asked"][rows] = asleep & (columns["kind"][rows] == DYNAMIC)
    for name in ("momentum", "angular_momentum", "_asked_spin", "_spin_is_asked"):
        columns[name][rows[asked]] = 0
    world.storage.store(RigidBody).notify(rows, "_sleep_is_asked")


def _momentum_field(name: str, doc: str) -> Any:
    def write(world: World, rows: Rows, momentum: Any) -> None:
        world.storage.columns(RigidBody)[name][rows] = momentum
        _respect_locks(world, rows)

    return special(
        (0.0, 0.0, 0.0),
        set=write,
        guard=lambda world, rows, new: _check_speed(world, rows, name, new),
        doc=doc,
    )


class RigidBody(Component):
    """A body whose state is (x, q, P, L). Its mass, centre and inertia come from its collider unless given.

    A kinematic body moves at the velocities that you set, and nothing pushes it back. A static one stays put.
    """

    requires: ClassVar = (Transform, ForceAccumulator, StateDerivative)
    ecs_not_in_levels: ClassVar = ("momentum", "angular_momentum")
    kind: Literal["dynamic", "kinematic", "static"] = special(
        "dynamic",
        structural=True,
        doc="Forces move a dynamic body, you move a kinematic one, and nothing a static one.",
    )
    # A spawn sets these in this order: what resists motion first, and then the motion.
    mass: float | None = special(
        None,
        at_least=LIGHTEST,
        at_most=HEAVIEST,
        get=lambda world, rows: _cell(world, rows, "_mass"),
        set=_override("_given_mass"),
        doc="In kg. The inertia scales with it.",
    )
    center_of_mass: Vec3 | None = special(
        None,
        get=lambda world, rows: _cell(world, rows, "_center").copy(),
        set=_override("_given_center"),
        doc="In the entity's frame.",
    )
    inertia: Mat3 | None = special(
        None,
        get=_inertia,
        set=_override("_given_inertia", _usable_inertia),
        convert=_usable_inertia,
        doc="About the centre of mass, in the entity's frame: three moments or a 3×3 tensor, in kg·m².",
    )
    lock: tuple[Literal["x", "y", "z", "rx", "ry", "rz"], ...] = special(
        (), get=_locks, set=_set_locks, doc="World axes that it may not move along or turn about."
    )
    velocity: Vec3 = special(
        (0.0, 0.0, 0.0),
        at_least=-_FASTEST,
        at_most=_FASTEST,
        get=_velocity,
        set=_set_velocity,
        doc="Of the centre of mass, in m/s.",
    )
    angular_velocity: Vec3 = special(
        (0.0, 0.0, 0.0), at_least=-_FASTEST, at_most=_FASTEST, get=_spin, set=_set_spin, doc="In rad/s."
    )
    linear_damping: float = field(0.0, at_least=0, doc="The rate c of e^(−ct), in 1/s.")
    angular_damping: float = field(0.0, at_least=0, doc="The rate c of e^(−ct), in 1/s.")
    gravity_scale: float = field(1.0, doc="Multiplies gravity and attractors.")
    drag_coefficient: float | None = field(
        None, at_least=0, doc="C_d in ½ ρ C_d A u²; by default, the shape's."
    )
    magnus: float = field(0.0, doc="How much lift spin gives in air.")
    momentum: Vec3 = _momentum_field("momentum", "P, in kg·m/s. A kinematic body counts as 1 kg.")
    angular_momentum: Vec3 = _momentum_field("angular_momentum", "L about the centre of mass, in kg·m²/s.")
    asleep: bool = special(
        False,
        get=_asleep,
        set=_set_asleep,
        doc="Whether it is at rest and left out of the ticks. Setting it stops the body.",
    )

    _shape_mass: MassProperties | None = None
    _given_mass: tuple[float, ...] | None = None
    _given_center: tuple[float, ...] | None = None
    _given_inertia: tuple[float, ...] | None = None
    _mass: float = 1.0
    _center: Vec3 = (0.0, 0.0, 0.0)
    _inverse_mass: float = 1.0
    _inverse_moments: Vec3 = (1.0, 1.0, 1.0)  # descending
    _axes: Quaternion = (0.0, 0.0, 0.0, 1.0)  # from the principal axes to the entity's frame
    _locks: int = special(0, dtype=np.int8)
    _asked_spin: Vec3 = (0.0, 0.0, 0.0)
    _spin_is_asked: bool = False  # until the body next moves
    _sleep_is_asked: bool = False  # until the next tick has found its contacts

    def _validate(self) -> None:
        """Only a plain value can contradict itself, so writes to the world are spared this."""
        given = self.ecs_values
        for names in (("velocity", "momentum"), ("angular_velocity", "angular_momentum")):
            moving = sum(name in given and any(given[name].tolist()) for name in names)  # whole numbers
            if moving and given.get("kind") == "static":
                raise InvalidValueError(f"a static body has no {names[0]}: make it kinematic", "RigidBody")
            if moving and given.get("asleep"):
                raise InvalidValueError(f"a body that is asleep has no {names[0]}", "RigidBody")
            if moving == 2:
                raise InvalidValueError(f"give {names[0]} or {names[1]}, not both", "RigidBody")

    def ecs_copy(self) -> Component:
        copy = super().ecs_copy()
        if self.ecs_view is not None:  # its velocities say the same
            del copy.ecs_values["momentum"], copy.ecs_values["angular_momentum"], copy.ecs_values["asleep"]
        return copy

    @classmethod
    def ecs_changed(cls, world: World, rows: Rows, what: str) -> None:
        if what in (ADDED, "kind"):
            update_mass(world, rows)

    @classmethod
    def ecs_setup(cls, world: World) -> None:
        world.storage.store(Transform).watchers.insert(0, partial(_pose_changed, world))
        world.storage._center_of_mass = lambda rows: world.storage.columns(RigidBody)["_center"][rows]

    def apply_impulse(
        self, impulse: Any, *, at: Any = None, space: Space = "world", at_space: Space | None = None
    ) -> None:
        """Change a dynamic body's momenta at once, by an impulse in N·s at a point or at its centre."""
        view = self.ecs_bound_view()
        impulse = in_world(view, checked_vector(view, "impulse", impulse), space)
        arm = ZERO if at is None else in_world(view, body_arm(view, at, at_space or space), "body")
        self._add_impulse(impulse, cross(arm, impulse))

    def apply_angular_impulse(self, impulse: Any, *, space: Space = "world") -> None:
        """Change a dynamic body's angular momentum at once."""
        view = self.ecs_bound_view()
        self._add_impulse(ZERO, in_world(view, checked_vector(view, "impulse", impulse), space))

    def _add_impulse(self, linear: Vec, angular: Vec) -> None:
        view = self.ecs_bound_view()
        world, rows, columns = view.world, view.rows, view.store.columns
        if type(rows) is int and field_kernels.add_impulse(_bound(world), rows, linear, angular, _FASTEST):
            view.store.notify(rows, "momentum")
            return
        dynamic = select(_cell(world, rows, "kind") == DYNAMIC, 1.0, 0.0)
        momenta = {
            name: columns[name][view.index] + as_array(change * dynamic)
            for name, change in (("momentum", linear), ("angular_momentum", angular))
        }
        try:
            for name, momentum in momenta.items():
                _check_speed(world, rows, name, momentum)
        except RowError as error:
            raise view.blame(error, "impulse") from None
        for name, momentum in momenta.items():
            columns[name][view.index] = momentum
        _respect_locks(world, rows)
        view.store.notify(rows, "momentum")

    def wake(self) -> None:
        """Wake it, and with the next tick its whole island. Doing so in every tick keeps it awake."""
        view = self.ecs_bound_view()
        view.store.columns["_sleep_is_asked"][view.index] = False
        view.store.notify(view.rows, "asleep")

    def _pose(self) -> tuple[Vec, Quat]:
        view = self.ecs_bound_view()
        pose = view.world.storage.columns(Transform)
        return vec(pose["position"][view.index]), quat(pose["rotation"][view.index])

    @property
    def world_center(self) -> np.ndarray:
        """x, the centre of mass in the world."""
        view = self.ecs_bound_view()
        if type(view.rows) is int:
            return np.array(field_kernels.read_center(_bound(view.world), view.rows))
        position, rotation = self._pose()
        return as_array(position + rotate(rotation, vec(self.center_of_mass)))

    def velocity_at(self, point: Any, *, space: Space = "world") -> np.ndarray:
        """ṗ = v + ω × r: the velocity of a point of the body."""
        view = self.ecs_bound_view()
        arm = in_world(view, body_arm(view, point, space), "body")
        return as_array(vec(self.velocity) + cross(vec(self.angular_velocity), arm))

    @property
    def world_inertia(self) -> np.ndarray:
        """I = R I₀ Rᵀ."""
        r, body = matrix(self._pose()[1]), np.asarray(self.inertia)
        return as_array(r * Mat(*map(vec, body if body.ndim == 2 else body.swapaxes(0, 1))) * transposed(r))

    @property
    def matrix_rate(self) -> np.ndarray:
        """Ṙ = ω* R, with ω* the skew matrix of ω."""
        spin = vec(self.angular_velocity)
        return as_array(transposed(Mat(*(cross(spin, axis) for axis in transposed(matrix(self._pose()[1]))))))

    @property
    def kinetic_energy(self) -> Any:
        """½ P·v + ½ L·ω, in J."""
        moving = dot(vec(self.momentum), vec(self.velocity))
        return 0.5 * (moving + dot(vec(self.angular_momentum), vec(self.angular_velocity)))
