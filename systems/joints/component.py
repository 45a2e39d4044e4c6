"""The joint component, and its event."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from ...ecs import Component, Entity, Event, InvalidValueError, Quaternion, Transform, Vec3, World, field
from ...ecs.fields.component import Rows
from ...ecs.fields.declaration import special
from ...ecs.fields.entity import ROW_MASK
from ...geometry.values.validation import LONGEST
from ...kernels.vectors import IDENTITY, Quat, as_array, quat, rotate, vec
from ..state.bodies import DISTURBED
from ..state.simulation import Simulation, simulation_of
from .derived import derive
from .kinds import KINDS
from .kinds.description import AXES, SETTINGS, UNLIMITED
from .motor import Axis, Motor, check_scalar, in_radians
from .placement import Placement, angle_of

_TAKEN_BY = {
    option: tuple(kind.name for kind in KINDS if option in kind.options)
    for kind in KINDS
    for option in kind.options
}
_APART = tuple(kind.name for kind in KINDS if kind.apart)
_SPATIAL = tuple(kind.name for kind in KINDS if kind.spatial)
_GEARED = ("hinge", "slider")
_AXIS = "Of a six-axis joint. Default: locked."
_Six = Annotated[Any, (AXES,)]
_SIX_ZEROS = (0.0,) * AXES
_WITHIN_REACH = {"at_least": -LONGEST, "at_most": LONGEST}


def _placement(world: World, rows: Rows) -> Placement:
    return Placement(world, world.storage.columns(Joint), rows)


def _anchor(side: str) -> dict[str, Any]:
    return _WITHIN_REACH | {
        "get": lambda world, rows: as_array(_placement(world, rows).anchor(side)),
        "set": lambda world, rows, point: _placement(world, rows).set_anchor(side, point),
    }


def _set_axis(world: World, rows: Rows, axis: np.ndarray) -> None:
    _check_axis(axis)
    if world.settings.dimensions == 2:  # a hinge whose axis lay in the plane would be a weld
        hinges = world.storage.columns(Joint)["kind"][rows] == [kind.name for kind in KINDS].index("hinge")
        axis = np.where((hinges & (axis[..., 2] == 0))[..., None], (0.0, 0.0, 1.0), axis)
    _placement(world, rows).set_axis(axis)


def _check_axis(axis: np.ndarray) -> None:
    if not axis.any(-1).all():
        raise InvalidValueError("must not be [0, 0, 0]: give its direction", "Joint", "axis")


def _check_motor(kind: str, motor: Motor | None) -> None:
    if kind != "ball":
        check_scalar(motor)
    elif motor and any(v and type(v) is float for v in (motor.speed, motor.target)):
        raise InvalidValueError("of a ball needs vectors for its speed and target", "Joint", "motor")


def _set_frame(world: World, rows: Rows, frame: np.ndarray | None) -> None:
    _placement(world, rows).set_frame(IDENTITY if frame is None else quat(frame))


def _set_frame_b(world: World, rows: Rows, frame: np.ndarray | None) -> None:
    if frame is not None:
        _placement(world, rows).set_frame(quat(frame), "b")


def _effort(name: str, default: Any, doc: str) -> Any:
    """It is written in every tick, so it skips `validate`, and wakes only where it has changed."""

    def write(world: World, rows: Rows, value: Any) -> None:
        columns = world.storage.columns(Joint)
        if type(rows) is int and type(value) is float:
            differs, columns[name][rows] = columns[name].item(rows) != value, value
            for side in "ab" if differs and world.has_resource(Simulation) else "":
                if id := columns[side].item(rows):
                    simulation_of(world).touch(id & ROW_MASK, DISTURBED)
            return
        differs = columns[name][rows] != value
        columns[name][rows] = value
        if differs.any() and world.has_resource(Simulation):
            changed = rows[differs.reshape(len(rows), -1).any(1)] if isinstance(rows, np.ndarray) else rows
            for ids in (columns["a"][changed], columns["b"][changed]):
                simulation_of(world).touch(ids[ids != 0] & ROW_MASK, DISTURBED)

    return special(default, at_least=-UNLIMITED, at_most=UNLIMITED, set=write, doc=doc)


def _finish_placing(world: World, row: int, _: bool) -> None:
    columns = world.storage.columns(Joint)
    kind = KINDS[columns["kind"].item(row)]
    derive(world, columns, row)
    if kind.apart or kind.name == "slider":
        length = columns["_position"][row] = _placement(world, row).travel()
        if kind.apart:
            columns["_first_length"][row] = length
            derive(world, columns, row)


class Joint(Component):
    """Holds body `b` to body `a`, or to the world. Its angle or travel is b's relative to a.

    Anchors and the axis are given in the world, as the bodies stand when the joint is added.
    """

    ecs_not_in_levels: ClassVar = ("broken",)
    _level_points: ClassVar = ("anchor", "anchor_b", "pulleys")
    ecs_always_set: ClassVar = ("anchor", "anchor_b", "axis")

    kind: Literal["fixed", "ball", "hinge", "slider", "distance", "spring", "six_axis", "gear", "pulley"] = (
        special(constant=True, doc="Which motions it allows.")
    )
    b: Entity = special(
        constant=True, doc="The body that it holds. A gear's `a` and `b` are hinges or sliders."
    )
    a: Entity | None = special(None, constant=True, doc="What it holds `b` to. Default: the world.")
    anchor: Vec3 | None = special(
        None, **_anchor("a"), doc="Where it holds `a`. Default: b's origin, or a's for a rope or spring."
    )
    anchor_b: Vec3 | None = special(None, **_anchor("b"), doc="Where it holds `b`. Default: `anchor`.")
    axis: Vec3 = special(
        (0.0, 1.0, 0.0),
        get=lambda world, rows: as_array(_placement(world, rows).axis()),
        set=_set_axis,
        doc="What a hinge turns about, a slider runs along and a ball twists about. "
        "Setting it zeroes `angle`.",
    )
    angle: float = special(
        0.0,
        angle=True,
        get=lambda world, rows: angle_of(world, world.storage.columns(Joint), rows),
        set=lambda world, rows, angle: _placement(world, rows).set_angle(angle),
        doc="About the axis; a hinge counts whole turns. Setting it moves the zero, not the bodies.",
    )
    limits: tuple[float, float] | None = field(
        None,
        doc="The least and most angle of a hinge (in a level, in degrees), travel of a slider, or length of "
        "a distance joint, which by default keeps its first length. `[0, L]` is a rope.",
    )
    motor: Motor | None = field(None, doc="Drives a hinge, slider or ball. On a rope it is a winch.")
    swing_limit: float | None = field(
        None, at_least=0, at_most=math.pi, angle=True, doc="How far a ball's axis may lean."
    )
    twist_limits: tuple[float, float] | None = field(
        None, at_least=-math.pi, at_most=math.pi, angle=True, doc="The least and most angle of a ball."
    )
    rest_length: float | None = field(
        None, at_least=0, at_most=LONGEST, doc="Of a spring, in m. Default: its first length."
    )
    stiffness: float | None = field(None, at_least=0, at_most=UNLIMITED, doc="Of a spring, in N/m.")
    damping: float | None = field(None, at_least=0, at_most=UNLIMITED, doc="Of a spring, in N·s/m.")
    break_force: float | None = field(None, at_least=0, doc="It breaks if it carries more, in N.")
    break_torque: float | None = field(None, at_least=0, doc="It breaks if it carries more, in N·m.")
    collide: bool = field(False, doc="Whether `a` and `b` still collide with each other.")
    broken: bool = field(False, doc="A broken joint does nothing.")
    x: Axis | None = field(None, doc=f"Travel along x. {_AXIS}")
    y: Axis | None = field(None, doc=f"Travel along y. {_AXIS}")
    z: Axis | None = field(None, doc=f"Travel along z. {_AXIS}")
    rx: Axis | None = field(None, doc=f"Turning about x. {_AXIS}")
    ry: Axis | None = field(None, doc=f"Turning about y. {_AXIS}")
    rz: Axis | None = field(None, doc=f"Turning about z. {_AXIS}")
    frame: Quaternion | None = special(
        None,
        get=lambda world, rows: as_array(_placement(world, rows).frame("a")),
        set=_set_frame,
        doc="How a six-axis joint's axes lie in the world. Default: along the world's.",
    )
    ratio: float | None = field(
        None,
        at_least=-1e6,
        at_most=1e6,
        doc="Of a gear: how far joint `b` moves for each radian or metre of joint `a`. Of a pulley: how many "
        "times b's side of the rope counts. Default: 1.",
    )
    pulleys: tuple[Vec3, Vec3] | None = field(
        None, doc="The two points in the world over which a pulley's rope runs, from `a` and from `b`."
    )
    effort: float = _effort("effort", 0.0, "A force or torque along `position`, in N or N·m, until changed.")
    efforts: _Six = _effort("efforts", _SIX_ZEROS, "The same along each of `positions`.")
    frame_b: Quaternion | None = special(
        None,
        get=lambda world, rows: as_array(_placement(world, rows).frame("b")),
        set=_set_frame_b,
        doc="How they lie on `b`, if that does not start at their zero. Default: `frame`.",
    )

    # Fixed in each entity's frame.
    _anchor_a: Vec3 = (0.0, 0.0, 0.0)
    _anchor_b: Vec3 = (0.0, 0.0, 0.0)
    _frame_a: Quaternion = (0.0, 0.0, 0.0, 1.0)
    _frame_b: Quaternion = (0.0, 0.0, 0.0, 1.0)
    _first_length: float = 0.0  # or a gear's first offset
    _just_placed: bool = special(False, get=lambda *_: False, set=_finish_placing)  # a spawn sets it last
    # The public fields as the solver reads them: see `derived.py`.
    _signature: int = 0
    _settings: Annotated[Any, (AXES * SETTINGS,)] = _SIX_ZEROS * SETTINGS
    _gearing: float = 0.0
    _wheel_a: Vec3 = (0.0, 0.0, 0.0)
    _wheel_b: Vec3 = (0.0, 0.0, 0.0)
    _drum_stop: float = 0.0  # m: the least that a winch leaves paid out
    # What the solver left.
    _paid_out: float = 0.0  # m of a winch's rope
    _position: float = 0.0
    _rate: float = 0.0
    _positions: _Six = _SIX_ZEROS
    _rates: _Six = _SIX_ZEROS
    _loads: Annotated[Any, (2 * AXES,)] = _SIX_ZEROS * 2  # of each axis' lock or limit, and then of its drive
    _squared_frequency: float = 0.0  # 1/s², that the sub-step must resolve; 0 until it is measured
    _substep: float = 0.0  # s
    _deferred_error: Vec3 = (0.0, 0.0, 0.0)  # in a net: what is left from softer sub-steps
    _running: bool = False  # a motor has half its speed or more, or is closing on its target
    _has_run: bool = False
    # To tell how fast the game is moving its anchors and limits.
    _last_anchor_a: Vec3 = (0.0, 0.0, 0.0)
    _last_anchor_b: Vec3 = (0.0, 0.0, 0.0)
    _last_anchor_shift: Vec3 = (0.0, 0.0, 0.0)
    _last_limits: Annotated[Any, (4,)] = (0.0, 0.0, 0.0, 0.0)  # low and high, and then their shifts
    _force: Vec3 = (0.0, 0.0, 0.0)
    _torque: Vec3 = (0.0, 0.0, 0.0)

    @property
    def position(self) -> Any:
        """Its angle, travel or length as the last tick left it. It is far cheaper to read than those."""
        return self._position

    @property
    def speed(self) -> Any:
        """The rate of `position`, in rad/s or m/s."""
        return self._rate

    @property
    def positions(self) -> np.ndarray:
        """Of a six-axis or ball joint: x, y, z, rx, ry and rz. A ball's last three are a rotation vector."""
        return np.array(self._positions)

    @property
    def speeds(self) -> np.ndarray:
        """The rates of `positions`. A ball's last three are its angular velocity, in a's own axes."""
        return np.array(self._rates)

    @property
    def travel(self) -> Any:
        """How far a slider has run along its axis, or the length of a rod, rope or spring, in m."""
        view = self.ecs_bound_view()
        return _placement(view.world, view.rows).travel()

    @property
    def force(self) -> np.ndarray:
        """What it put on `b`, on average over the last tick in which they were awake, in N."""
        return np.array(self._force)

    @property
    def torque(self) -> np.ndarray:
        """Likewise, about `anchor_b`, in N·m."""
        return np.array(self._torque)

    def validate(self) -> None:
        kind = self.kind
        if self.a == self.b:
            raise InvalidValueError("is also `a`: a joint needs two different bodies", "Joint", "b")
        given = getattr(self, "ecs_values", {})
        for name, kinds in _TAKEN_BY.items():
            if (
                kind not in kinds
                and (given.get(name) if name.startswith("frame") else getattr(self, name)) is not None
            ):
                reason = f"is for a {' or '.join(kinds)} joint, not a {kind} joint"
                raise InvalidValueError(reason, "Joint", name)
        for name in ("limits", "twist_limits"):
            low, high = getattr(self, name) or (0, 0)
            if low > high:
                raise InvalidValueError("are reversed: give the least first", "Joint", name)
            if kind in _APART and low < 0:
                raise InvalidValueError("are lengths, which cannot be below 0", "Joint", name)
        if kind == "spring" and self.stiffness is None:
            raise ValueError("a spring needs a stiffness")
        if kind == "gear" and self.a is None:
            raise ValueError("a gear needs both `a` and `b`, the joints that it couples")
        if kind == "pulley" and (self.a is None or self.pulleys is None):
            raise ValueError("a pulley needs both `a` and `b`, and the two `pulleys` above them")
        if kind == "pulley" and self.ratio is not None and self.ratio <= 0:
            raise InvalidValueError("of a pulley must be above 0", "Joint", "ratio")
        _check_motor(kind, self.motor)
        if kind not in _SPATIAL and np.any(given.get("efforts")):
            raise InvalidValueError(
                f"are for a {' or '.join(_SPATIAL)} joint: use `effort`", "Joint", "efforts"
            )
        if "axis" in given:
            _check_axis(self.axis)

    def ecs_validate_write(self, name: str) -> None:
        if name == "motor" and (kind := self.kind) in _TAKEN_BY[name]:
            _check_motor(kind, self.motor)
        else:
            self.validate()

    def ecs_check_siblings(self, sibling: Callable[[type[Any]], Any]) -> None:
        for name, body in (("a", self.a), ("b", self.b)):
            if body is not None and not body.alive:
                raise InvalidValueError(f"{body} has been despawned", "Joint", name)
            if body is not None and self.kind == "gear":
                # An entity with neither component may be a joint that is still waiting for its own.
                if body[Joint].kind not in _GEARED if Joint in body else Transform in body:
                    raise InvalidValueError(
                        f"{body} is no hinge or slider: a gear couples two", "Joint", name
                    )
            # During a stage, a body that has just been spawned is still waiting for its components.
            elif body is not None and not (body.world.storage.deferring or Transform in body):
                raise InvalidValueError(f"{body} is no body: it has no transform", "Joint", name)

    def ecs_copy(self) -> Component:
        copy, values = Joint.__new__(Joint), super().ecs_copy().ecs_values
        given_b = values.get("anchor_b")
        copy.ecs_view, copy.ecs_values = None, values | {"axis": self.axis, "_just_placed": True}
        anchor = given_b if self.anchor is None and self.kind not in _APART else self.anchor
        copy.ecs_values |= {"anchor": anchor, "anchor_b": anchor if given_b is None else given_b}
        if self.kind != "six_axis":
            copy.ecs_values.pop("frame", None)
            copy.ecs_values.pop("frame_b", None)
        elif values.get("frame") is None:
            copy.ecs_values["frame"] = np.array(tuple(IDENTITY))
        return copy

    @classmethod
    def _level_turned(cls, keys: dict[str, Any], rotation: Quat) -> dict[str, Any]:
        if keys.get("kind") == "six_axis":
            frames = {"frame": tuple(IDENTITY)} | {k: keys[k] for k in ("frame", "frame_b") if k in keys}
            return keys | {name: tuple(rotation * quat(frame)) for name, frame in frames.items()}
        return keys | {"axis": tuple(rotate(rotation, vec(keys.get("axis", cls.ecs_fields["axis"].default))))}

    @classmethod
    def _from_level(cls, **keys: Any) -> Joint:
        angles = {"hinge": ("limits", "motor"), "ball": ("motor",), "six_axis": ("rx", "ry", "rz")}
        for name in angles.get(keys.get("kind", ""), ()):
            keys[name] = in_radians(keys.get(name))
        return cls(**keys)


class JointBreak(Event):
    """A joint carried more than its `break_force` or `break_torque`, and is now `broken`."""

    joint: Entity = field(doc="The entity that has the joint.")
    a: Entity | None = field(doc="Its first body, or None for the world.")
    b: Entity = field(doc="Its second body.")
    force: Vec3 = field(doc="What it carried as it broke, in N.")
    torque: Vec3 = field(doc="What it carried as it broke, in N·m.")
