"""Lines that explain the physics. They are plain arrays, so any renderer can draw them."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

import numpy as np

from ....ecs import Query, RigidBody, StateDerivative, Transform, World
from ....ecs.body.dynamics import DYNAMIC
from ...hierarchy.component import Parent
from ...hierarchy.tree import parent_rows
from ...state.bodies import ASLEEP
from ...state.simulation import Simulation, simulation_of
from .components import Annotation
from .contact_rules import rule_lines, solid_sides
from .contacts import contact_points
from .frame import Lines, joined, lines
from .outlines import outline_lines
from .poses import Poses, lengths, radii, slot, slots, unit
from .spin import L_COLOR, OMEGA_COLOR, SpinFigure
from .trails import Trails
from .wheels import wheel_lines

_TRAIL_SECONDS = 2.0
_MOST_TRAILS = 200  # and figures, below: more would hide the bodies
_MOST_POLHODES = 8
_ARC_SECONDS, _ARC_DOTS = 3.0, 60
# The value at which an arrow reaches half its greatest length.
_TYPICAL_ACCELERATION = 9.81  # m/s², and rad/s² for torques
_TYPICAL_SPIN = 3.0  # rad/s
_ARROW_REACH = 2.5  # radii of the body


class Label(NamedTuple):
    text: str
    point: np.ndarray
    color: str
    pinned: bool  # it stays at the picture's edge when its point is out of view


class DebugOverlay:
    """Draws each entity's `Annotation`, and for all bodies the `layers` that are switched on."""

    LAYERS: ClassVar[dict[str, str]] = {
        "centers": "white",
        "forces": "coral",
        "torques": "violet",
        "momentum": L_COLOR,
        "spin": OMEGA_COLOR,
        "polhodes": "rose",
        "contacts": "lime",
        "wheels": "amber",
        "parents": "teal",
        "rules": "white",
        "outlines": "sand",
        "sleep": "blue",
        "trails": "white",
    }
    """The names, and the colour of each."""

    def __init__(self, *layers: str) -> None:
        self.layers = layers
        self._world: World | None = None
        self._trails = Trails()

    @property
    def layers(self) -> tuple[str, ...]:
        """The names of the layers that are shown."""
        return self._layers

    @layers.setter
    def layers(self, names: tuple[str, ...]) -> None:
        for name in names:
            if name not in self.LAYERS:
                raise ValueError(f"there is no layer {name!r}; there are: {', '.join(self.LAYERS)}")
        self._layers = tuple(names)

    def lines(self, world: World, *, alpha: float = 1.0) -> Lines:
        """The lines for one frame. Trails are made of the positions that earlier calls saw."""
        plain, explained, _ = self._draw(world, Poses(world, alpha))
        return joined([plain, explained])

    def watch(self, world: World) -> None:
        """Note positions for the trails, after a tick that is not drawn."""
        self._note(world)

    def _note(self, world: World) -> tuple[Query, np.ndarray]:
        if world is not self._world:
            self._world, self._trails = world, Trails()
        everything = world.query(Transform)
        seconds = world.storage.columns(Annotation)["trail"].copy()
        if "trails" in self._layers:
            rows = slots(_dynamic(world))
            rows = rows[:: max(1, -(-len(rows) // _MOST_TRAILS))]
            seconds[rows] = np.maximum(seconds[rows], _TRAIL_SECONDS)
        seconds = seconds[slots(everything)]
        trailed = everything.where(seconds > 0)
        self._trails.note(world, trailed, seconds.max(initial=0))
        return trailed, seconds[seconds > 0]

    def _draw(self, world: World, poses: Poses) -> tuple[Lines, Lines, list[Label]]:
        """What bodies may hide, what is drawn over them, and text."""
        trailed, seconds = self._note(world)
        plain = [self._trails.lines(world, trailed, seconds, poses)] if len(trailed) else []
        over: list[Lines] = []
        labels: list[Label] = []
        for entity in _annotated(world):
            note, row = entity[Annotation], slot(entity)
            if note.label:
                above = 0.6 * min(radii(world, np.array([row]))[0], 3.0)
                labels.append(Label(note.label, poses.position[row] + (0, above, 0), "white", True))
            if any(note.arc):
                plain += _arc(poses.position[row], note.arc, world.settings.gravity)
            if (note.spin or note.polhode) and RigidBody in entity:
                figure = SpinFigure(entity, poses)
                over += figure.polhode_lines() if note.polhode and not figure.still else []
                if note.spin and not figure.still:
                    for name, tip, color in (
                        ("L", figure.momentum, L_COLOR),
                        ("ω", figure.omega, OMEGA_COLOR),
                    ):
                        over += arrows(figure.center[None], (tip - figure.center)[None], color, 3.5)
                        labels.append(Label(name, tip + 0.1 * (tip - figure.center), color, False))
        if set(self._layers) - {"trails"}:
            over += self._layer_lines(world, poses)
        return joined(plain), joined(over), labels

    def _layer_lines(self, world: World, poses: Poses) -> list[Lines]:
        bodies, layers, colors = _dynamic(world), self._layers, self.LAYERS
        rows, columns = slots(bodies), world.storage.columns(RigidBody)
        center = poses.points(rows, columns["_center"][rows])
        asleep = np.zeros(len(rows), bool)
        if world.has_resource(Simulation):
            asleep = np.asarray(simulation_of(world).look().activity)[rows] == ASLEEP
        dot = 7 if len(rows) < 200 else 4
        drawn = []
        for layer, chosen in (("centers", ~asleep if "sleep" in layers else ...), ("sleep", asleep)):
            if layer in layers:
                drawn.append(lines(center[chosen], center[chosen], "ink", dot + 2.5, 0.7))
                drawn.append(lines(center[chosen], center[chosen], colors[layer], dot))
        if "contacts" in layers and world.has_resource(Simulation):
            drawn += _contact_lines(world, poses, colors["contacts"], dot - 1)
        if "parents" in layers and world.storage.has_any(Parent):
            links = world.storage.store(Parent)
            ends = poses.position[links.rows], poses.position[parent_rows(links, links.rows)]
            drawn += [lines(*ends, colors["parents"], 2.0), lines(ends[0], ends[0], colors["parents"], dot)]
        if "rules" in layers:
            drawn += rule_lines(world, poses, colors["rules"], dot)
            drawn += arrows(*solid_sides(world, poses), colors["rules"], 2.2)
        if "outlines" in layers:
            drawn += outline_lines(world, poses, colors["outlines"])
        if "wheels" in layers:
            drawn += wheel_lines(world, poses, colors["wheels"], colors["forces"])
        awake, rows, center = bodies.where(~asleep), rows[~asleep], center[~asleep]
        reach = _ARROW_REACH * radii(world, rows)[:, None]

        def add(
            vectors: np.ndarray, strength: np.ndarray, typical: float, color: str, gain: float = 1
        ) -> None:
            seen = strength[:, 0] > 0.02 * typical
            arrow = unit(vectors) * gain * reach * strength / (strength + typical)
            drawn.extend(arrows(center[seen], arrow[seen], color, 2.2))

        if "forces" in layers:
            force = np.asarray(awake[StateDerivative].force)
            add(force, lengths(force) / columns["_mass"][rows, None], _TYPICAL_ACCELERATION, colors["forces"])
        if "torques" in layers:
            torque = np.asarray(awake[StateDerivative].torque)
            turning = lengths(torque) * columns["_inverse_moments"][rows, 1:2]
            add(torque, turning, _TYPICAL_ACCELERATION, colors["torques"])
        if {"momentum", "spin", "polhodes"} & set(layers) and len(awake):
            spin = np.asarray(awake[RigidBody].angular_velocity)
            if "momentum" in layers:
                add(columns["angular_momentum"][rows], lengths(spin), _TYPICAL_SPIN, L_COLOR, 1.3)
            if "spin" in layers:
                add(spin, lengths(spin), _TYPICAL_SPIN, OMEGA_COLOR)
            for row in rows[np.argsort(-lengths(spin)[:, 0])[: _MOST_POLHODES * ("polhodes" in layers)]]:
                figure = SpinFigure(world.storage.entity_at(row), poses)
                drawn += [] if figure.still else figure.polhode_lines()
        return drawn


def arrows(start: np.ndarray, vectors: np.ndarray, color: str, width: float) -> list[Lines]:
    """Each head is four barbs, so that it shows from any side."""
    tip, length = start + vectors, lengths(vectors)
    side = unit(np.cross(vectors, (0.31, 0.83, 0.47))) * length
    other = np.cross(unit(vectors), side)
    barbs = tip - 0.12 * vectors + 0.04 * np.stack([side, -side, other, -other])
    return [lines(start, tip, color, width), lines(barbs, tip, color, width)]


def _contact_lines(world: World, poses: Poses, color: str, dot: float) -> list[Lines]:
    """A dot at each point, with a whisker along its normal that grows with its share of the body's weight."""
    points, forces, rows = contact_points(world, poses)
    strength = lengths(forces) / world.storage.columns(RigidBody)["_mass"][rows, None]
    reach = np.minimum(radii(world, rows), 10.0)[:, None] * strength / (strength + _TYPICAL_ACCELERATION)
    return [lines(points, points, color, dot), lines(points, points + unit(forces) * reach, color, 1.6)]


def _arc(start: np.ndarray, velocity: np.ndarray, gravity: np.ndarray) -> list[Lines]:
    time = np.linspace(0, _ARC_SECONDS, _ARC_DOTS + 1)[1:, None]
    dots = start + np.asarray(velocity) * time + 0.5 * gravity * time * time
    width = np.linspace(8, 4, _ARC_DOTS)
    return [lines(dots, dots, "ink", width + 2, 0.35), lines(dots, dots, "white", width, 0.95)]


def _dynamic(world: World) -> Query:
    bodies = world.query(RigidBody)
    return bodies.where(world.storage.columns(RigidBody)["kind"][slots(bodies)] == DYNAMIC)


def _annotated(world: World) -> Query:
    """Those with more to show than a trail, which is drawn in bulk."""
    noted = world.query(Annotation)
    if not len(noted):
        return noted
    note = noted[Annotation]
    return noted.where(np.asarray(note.spin | note.polhode | note.arc.any(axis=1) | (note.label != "")))
