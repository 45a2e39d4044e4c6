"""The drag of a fluid on the parts of a body. Air and water share it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...ecs import App, Component, RigidBody, World
from ...ecs.body.dynamics import DYNAMIC, free_axes
from ...ecs.fields.component import ADDED, Rows
from ...geometry import Sphere
from ...kernels import I32, Column, Struct, Tables, formula, inline, maximum, select, sqrt
from ...kernels.vectors import (
    ZERO,
    Mat,
    Quat,
    Sym,
    Vec,
    as_array,
    cross,
    dot,
    length,
    matrix,
    reciprocal,
    trace,
    transposed,
    turned_diagonal,
    vec,
)
from ..colliders.collider import Collider
from ..colliders.merged import compound_keys
from ..colliders.parts import Compound, Part
from ..state.bodies import Bodies
from ..state.simulation import simulation_of
from .implicit_drag import Stiffness
from .wetted_surface import WettedSurface, wetted_surface_of

_RIM_SPEED = 1.6875  # (mean of |r|³)² / (mean of r²)³ across a plate, which makes its spin drag exact


class Panel(Struct):
    area: Vec
    centroid: Vec


class WetPart(Struct):
    """An `WettedSurface` in the entity's frame."""

    center: Vec
    axis: Vec
    faces: Mat  # an area vector a row
    spin: Sym
    drag_coefficient: float
    volume: float
    disc: float
    tube: float
    mean_area: float
    first_panel: I32
    end_panel: I32
    # For water.
    radius: float
    placement: Mat  # from a facet's corner to the entity's axes
    origin: Vec  # of the shape, from `center`
    stretch: float
    facet_volume: float
    first_facet: I32
    end_facet: I32
    is_ball: bool


class Run(Struct):
    first: I32
    end: I32  # 0 until it is packed
    plain: bool  # it is one part, with no panels


class WetParts(Tables):
    """The parts of the dynamic bodies' colliders. Only a cache."""

    bodies: Bodies
    drag_coefficient: Column[float]  # by row; NaN for the shape's own
    magnus: Column[float]  # by row
    runs: Column[Run]  # of `parts`, by row of the collider library
    parts: Column[WetPart]
    panels: Column[Panel]
    facets: Column[Mat]  # a corner a row

    def __init__(self, world: World) -> None:
        super().__init__(bodies=simulation_of(world).bodies)
        self._world = world
        self._seen: tuple[int, ...] = ()
        self._collections = 0
        self._used = {"parts": 0, "panels": 0, "facets": 0}
        self._facet_runs: dict[
            int, tuple[int, int, Any]
        ] = {}  # by id, holding the array so that it stays its own
        world.storage.store(RigidBody).watchers.append(self._body_changed)

    @classmethod
    def prepare_for(cls, app: App, fluid: type[Component]) -> None:
        """Have `App.prepare` pack the colliders of a world with that fluid: each takes up to 2 ms."""

        def pack(world: World) -> None:
            if world.storage.store(fluid).count:
                simulation_of(world).look()
                world.storage.scratch(cls).refresh()

        app.on_prepare.append(pack)

    def _body_changed(self, _: Rows, what: str) -> None:
        if what in (ADDED, "kind"):
            self._seen = ()

    def refresh(self) -> None:
        """Pack the colliders that are new."""
        world, bodies = self._world, self.bodies
        if self._collections != bodies.shape_table.collections:  # its rows may have gone to others
            self._collections, self._seen, self._facet_runs = bodies.shape_table.collections, (), {}
            self._used, self.runs["end"] = dict.fromkeys(self._used, 0), 0
        if self._seen == (seen := (world.storage.stores[Collider].revision, world.storage.layout_version)):
            return
        self._seen, store = seen, world.storage.store(RigidBody)
        if self.magnus is not store.columns["magnus"]:
            self.drag_coefficient, self.magnus = store.columns["drag_coefficient"], store.columns["magnus"]
        self.reserve(max(len(bodies.shape_table), 1), "runs")
        rows = store.rows[(store.columns["kind"][store.rows] == DYNAMIC) & (bodies.collider[store.rows] >= 0)]
        rows = rows[self.runs["end"][bodies.collider[rows]] == 0]
        for row in rows[np.unique(bodies.collider[rows], return_index=True)[1]].tolist() if len(rows) else ():
            compound = world.storage.shared[compound_keys(world).item(row)]
            self.runs[bodies.collider[row]] = self._pack(compound)

    def _pack(self, compound: Compound) -> tuple[int, int, bool]:
        solid = [part for part in compound.parts if not part.sensor] or compound.parts  # as for its mass
        first, end = self._append(
            "parts", [self._placed(part, wetted_surface_of(part.shape)) for part in solid]
        )
        return first, end, len(solid) == 1 and not len(wetted_surface_of(solid[0].shape).panels)

    def _placed(self, part: Part, outline: WettedSurface) -> tuple[Any, ...]:
        turn, position = matrix(Quat(*part.rotation)), Vec(*part.position)
        center = turn * vec(outline.center)
        spin = turn * Mat(*map(vec, outline.spin)) * transposed(turn)
        panels = [
            (tuple(turn * Vec(*area)), tuple(turn * Vec(*centroid) - center))
            for area, centroid in outline.panels.tolist()
        ]
        if id(outline.facets) not in self._facet_runs:
            self._facet_runs[id(outline.facets)] = (*self._append("facets", outline.facets), outline.facets)
        return (
            *(tuple(position + center), tuple(transposed(turn).y), (as_array(turn) * outline.faces).T),
            (spin.x.x, spin.y.y, spin.z.z, spin.x.y, spin.x.z, spin.y.z),
            *(outline.drag_coefficient, outline.volume, outline.disc, outline.tube, outline.mean_area),
            *self._append("panels", panels),
            *(
                outline.radius,
                as_array(turn) * outline.scale,
                tuple(-center),
                outline.stretch,
                outline.facet_volume,
            ),
            *self._facet_runs[id(outline.facets)][:2],
            type(part.shape) is Sphere,  # a circle displaces what a disc does
        )

    def _append(self, column: str, rows: Any) -> tuple[int, int]:
        first = self._used[column]
        self._used[column] = end = first + len(rows)
        if len(rows):
            self.reserve(end, column)
            getattr(self, column)[first:end] = rows
        return first, end


class LocalMotion(NamedTuple):
    """A body in the entity's own axes, in which its parts need no turning."""

    to_world: Mat
    to_body: Mat
    velocity: Vec
    spin: Vec
    inverse_inertia: Sym


class Load(NamedTuple):
    """What a fluid does to a body, in the entity's axes, and how stiffly."""

    force: Vec
    torque: Vec
    resistance: float  # k of F = k u, in kg/s
    quadratic: float  # k / |u|, in kg/m
    lever: float  # the rate at which that damps spin by acting off the centre, in 1/s
    angular: float  # the rest of that rate


@formula
def no_load() -> Load:
    return Load(ZERO, ZERO, 0.0, 0.0, 0.0, 0.0)


@formula
def plus(a: Load, b: Load) -> Load:
    return Load(*(x + y for x, y in zip(a, b, strict=True)))  # type: ignore[operator]


@formula
def local_motion(bodies: Bodies, row: int) -> LocalMotion:
    to_world = matrix(bodies.rotation[row])
    to_body = transposed(to_world)
    inverse_inertia = turned_diagonal(matrix(bodies.axes[row]), bodies.inverse_moments[row])
    velocity = to_body * (bodies.momentum[row] * bodies.inverse_mass[row])
    return LocalMotion(
        to_world,
        to_body,
        velocity,
        inverse_inertia * (to_body * bodies.angular_momentum[row]),
        inverse_inertia,
    )


@formula
def drag_coefficient(wet: WetParts, row: int, part: WetPart) -> float:
    given = wet.drag_coefficient[row]
    return select(given == given, given, part.drag_coefficient)


@formula
def plainly_swept(part: WetPart, flow: Vec) -> float:
    """A |u|, the area shown to a flow times its speed, but for the panels."""
    flat = abs(part.faces * flow)
    return (flat.x + flat.y + flat.z) + part.disc * length(flow) + part.tube * length(cross(part.axis, flow))


@inline
def swept(wet: WetParts, part: WetPart, flow: Vec) -> tuple[float, Vec]:
    """A |u|, and the centroid of that area from the part's centre."""
    total, moment = plainly_swept(part, flow), ZERO
    for index in range(part.first_panel, part.end_panel):
        panel = wet.panels[index]
        share = abs(dot(panel.area, flow))
        total += share
        moment += panel.centroid * share
    return total, moment * reciprocal(total)


@inline
def drag(
    wet: WetParts, part: WetPart, body: LocalMotion, arm: Vec, flow: Vec, drag_scale: float, h: float
) -> Load:
    """The load on a part whose middle is `arm` from the centre of mass. `drag_scale` is ½ ρ C_d."""
    past = flow - body.velocity - cross(body.spin, arm)
    rate, offset = swept(wet, part, past)
    return load_on(part, body, arm + offset, past - cross(body.spin, offset), rate, drag_scale, h)


@formula
def load_on(
    part: WetPart, body: LocalMotion, arm: Vec, past: Vec, rate: float, drag_scale: float, h: float
) -> Load:
    """From the flow `past` the end of `arm`, and `rate` = A |u|."""
    w, m = body.inverse_inertia, part.spin
    resistance, square = drag_scale * rate, dot(past, past)
    force = past * resistance
    # Spin is resisted at the speed with which the surface meets the fluid, by turning and by travelling.
    resisted = m * body.spin
    spin_resistance = drag_scale * sqrt(
        maximum(dot(body.spin, resisted), 0.0) * (0.5 * _RIM_SPEED / part.mean_area) + 0.25 * square
    )
    # Traces bound the fastest mode. An off-centre force also swings the body like a spring, of k |u| |r|.
    turning = trace(w)
    reach = dot(arm, arm)
    leverage = maximum(reach * turning - dot(arm, w * arm), 0.0)
    swing = h * resistance * sqrt(square * leverage * turning)
    spin_trace = m.xx * w.xx + m.yy * w.yy + m.zz * w.zz + 2.0 * (m.xy * w.xy + m.xz * w.xz + m.yz * w.yz)
    return Load(
        force,
        cross(arm, force) - resisted * spin_resistance,
        resistance,
        drag_scale * part.mean_area,
        resistance * leverage,
        spin_resistance * spin_trace + swing,
    )


@formula
def add_load(bodies: Bodies, row: int, z: Stiffness, body: LocalMotion, load: Load) -> tuple[Vec, float]:
    """Add a load to the accumulator, its moment for `sum_torques`.

    Returns its force, and its z on translation.
    """
    h, force = bodies.dt, body.to_world * load.force
    free = free_axes(bodies.locks[row])
    mobility = select(free.x + free.y + free.z > 0.0, h * bodies.inverse_mass[row], 0.0)
    bodies.force[row] += force
    bodies.body_torque[row] += load.torque
    bodies.turning[row] = True
    z.noted = True
    z.linear += load.resistance * mobility
    z.quadratic += load.quadratic * mobility
    z.lever += load.lever * h
    z.angular += (load.lever + load.angular) * h
    return force, load.resistance * mobility
