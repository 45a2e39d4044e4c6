"""Random closed rooms, each from a seed, for the soak test.

The room is a grid of cubic cells, with at most one body in each, so nothing starts overlapped.
"""

from __future__ import annotations

import copy
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from .level_data import GRAVITY, Data, cuboid, fixture, level_of, mover, shape, sheet, stone

SHAPES = ("sphere", "box", "capsule", "cylinder", "cone", "hull", "mesh", "compound")
JOINTS = ("fixed", "ball", "hinge", "slider", "distance", "spring")

_LOSSY = (
    "limits",
    "swing_limit",
    "twist_limits",
    "motor",
    "damping",
    "break_force",
    "linear_damping",
    "angular_damping",
)
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_TRIANGLES = _QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
_INWARD = {  # the turn that takes +y to the inward normal of the wall on this axis and side
    (0, -1): (0, 0, -90),
    (0, 1): (0, 0, 90),
    (1, -1): (0, 0, 0),
    (1, 1): (180, 0, 0),
    (2, -1): (90, 0, 0),
    (2, 1): (-90, 0, 0),
}


@dataclass(frozen=True)
class Room:
    level: Data
    half: np.ndarray  # m from the origin to the walls
    cell: float  # m; a body is up to this wide
    driven: bool  # something in it does work, so its energy may rise


def random_room(seed: int, *, joints: bool = True) -> Room:
    return _Builder(seed).room(joints)


def ideal_room(room: Room) -> Room:
    """Its bodies and joints in space, with nothing that could give or take energy."""
    entities = []
    for entity in room.level["entities"]:
        if "joint" in entity:
            entities.append({"joint": {k: v for k, v in entity["joint"].items() if k not in _LOSSY}})
        elif entity.get("name", "").startswith("body"):
            body = {k: v for k, v in entity["rigid_body"].items() if k not in _LOSSY}
            parts = entity["collider"] if isinstance(entity["collider"], list) else [entity["collider"]]
            entities.append(
                entity | {"rigid_body": body, "collider": [p | {"collides_with": []} for p in parts]}
            )
    level = room.level | {"entities": entities, "settings": room.level["settings"] | {"gravity": [0, 0, 0]}}
    return Room(level, np.full(3, np.inf), room.cell, False)


def crowded_room(room: Room) -> Room:
    """Its bodies and joints drawn halfway to its middle, so that they start inside each other."""
    entities = copy.deepcopy(room.level["entities"])
    for entity in entities:
        if entity.get("name", "").startswith("body"):
            entity["transform"]["position"] = np.multiply(entity["transform"]["position"], 0.5)
        for key in {"anchor", "anchor_b"} & set(entity.get("joint", ())):
            entity["joint"][key] = np.multiply(entity["joint"][key], 0.5)
    return Room(room.level | {"entities": entities}, room.half, room.cell, room.driven)


class _Builder:
    def __init__(self, seed: int) -> None:
        self.rng = rng = np.random.default_rng(seed)
        self.cell = self.pick(0.1, 0.4, 1.0, 1.0, 1.0, 8.0)
        self.counts = rng.integers(3, 7, 3)
        self.half = self.counts * self.cell / 2
        self.speed = np.sqrt(GRAVITY * self.cell)  # of a fall through half a cell
        self.bounce = self.pick(0.0, 0.0, 0.5, 0.9, 1.0)
        self.grip = self.pick(0.0, 0.5, 1.2, 1.2)

    def pick(self, *options: Any) -> Any:
        return options[self.rng.integers(len(options))]

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def room(self, joints: bool) -> Room:
        rng, driven = self.rng, self.chance(0.25)
        cells = np.array([cell for cell in np.ndindex(*self.counts) if cell[1] > 0])
        spots = (rng.permutation(cells)[: rng.integers(6, 41)] + 0.5) * self.cell - self.half
        obstacles = rng.integers(len(spots) // 4 + 1)
        bodies = [self.body(at) | {"name": f"body_{i}"} for i, at in enumerate(spots[obstacles:])]
        entities = [*self.walls(), *self.floor(), *map(self.obstacle, spots[:obstacles]), *bodies]
        if driven:
            entities += self.drives()
        if joints and self.chance(0.6):
            entities += self.joints(bodies, driven)
        level = level_of(
            entities,
            gravity=[0, -GRAVITY * self.pick(1, 1, 1, 1, 0), 0],
            tick_rate=self.pick(60, 60, 60, 60, 30, 120),
            sleep=self.chance(0.6),
            seed=int(rng.integers(1000)),
        )
        return Room(level, self.half, self.cell, driven)

    def surface(self) -> Data:
        keys = {
            "friction": self.grip * self.rng.uniform(0.3, 1),
            "restitution": self.bounce * self.pick(0, self.rng.random(), 1),
        }
        return keys | ({"rolling_friction": 0.05} if self.chance(0.15) else {})

    def walls(self) -> list[Data]:
        style = self.pick("planes", "slabs", "panes", "compound", "mesh")
        if style == "mesh":
            inward = _TRIANGLES[:, ::-1]
            return [
                fixture(shape("mesh", vertices=_CORNERS * 2 * self.half, triangles=inward, **self.surface()))
            ]
        thickness = self.cell * {"planes": 0, "panes": 0.02}.get(style, 1)
        walls = []
        for (axis, side), turn in _INWARD.items():
            along = np.eye(3)[axis]
            at, size = along * side * (self.half + thickness / 2), (1 - along) * 2 * self.half + thickness
            if style == "planes":
                walls.append(fixture(shape("plane", **self.surface()), at, turn))
            else:
                walls.append(fixture(cuboid(*(size + (1 - along) * thickness), **self.surface()), at))
        if style == "compound":
            return [fixture([wall["collider"] | wall["transform"] for wall in walls])]
        return walls

    def floor(self) -> list[Data]:
        """What lies in the lowest layer of cells."""
        rng, cell, style = self.rng, self.cell, self.pick("bare", "heightfield", "mesh", "tiles")
        at, width = (0, 0.2 * cell - self.half[1], 0), 2.4 * self.half.max()
        if style == "heightfield":
            heights = rng.uniform(0, 0.5 * cell, (9, 9))
            return [fixture(shape("heightfield", heights=heights, size=[width] * 2, **self.surface()), at)]
        if style == "mesh":
            return [
                fixture(
                    sheet(8, width, lambda x, _: rng.uniform(0, 0.5 * cell, x.shape), **self.surface()), at
                )
            ]
        if style == "tiles":
            tile, places = cuboid(cell, 0.4 * cell, cell, **self.surface()), np.ndindex(*self.counts[::2])
            return [fixture(tile, np.array([x + 0.5, 0.2, z + 0.5]) * cell - self.half) for x, z in places]
        return []

    def solid(self, kind: str, width: float, **keys: Any) -> Any:
        """A collider that fits in a ball of this width."""
        rng = self.rng
        size = rng.uniform(0.15, 1, 3)
        size *= width / np.linalg.norm(size)
        if kind == "sphere":
            return shape(kind, radius=width / 2, **keys)
        if kind == "box":
            return cuboid(*size, **keys)
        if kind == "capsule":
            return shape(kind, radius=width * rng.uniform(0.08, 0.4), height=width, **keys)
        if kind == "hull":
            return stone(rng, size / 2, self.pick(8, 14, 40), **keys)
        if kind == "mesh":  # two blocks, a little apart
            vertices = np.vstack([(_CORNERS * (0.45, 1, 1) + (x, 0, 0)) * size for x in (-0.275, 0.275)])
            return shape(kind, vertices=vertices, triangles=np.vstack([_TRIANGLES, _TRIANGLES + 8]), **keys)
        if kind == "compound":
            poses = [
                {"position": rng.uniform(-0.11, 0.11, 3) * width, "rotation": rng.uniform(0, 360, 3)}
                for _ in range(rng.integers(2, 5))
            ]
            return [self.solid(self.pick(*SHAPES[:6]), 0.6 * width, **pose, **keys) for pose in poses]
        return shape(kind, radius=size[0] / 2, height=size[1], **keys)

    def obstacle(self, at: np.ndarray) -> Data:
        collider = self.solid(
            self.pick(*SHAPES), 0.95 * self.cell, sensor=self.chance(0.25), **self.surface()
        )
        return fixture(collider, at, self.rng.uniform(0, 360, 3))

    def body(self, at: np.ndarray) -> Data:
        rng, width = self.rng, self.cell * self.rng.uniform(0.35, 0.95)
        motion: Data = {
            "velocity": rng.standard_normal(3) * self.speed * (12 if self.chance(0.04) else 1),
            "angular_velocity": rng.standard_normal(3) * self.speed / width * self.pick(0, 1, 1, 3),
        }
        if self.chance(0.05):
            motion = {"lock": self.pick(["rx", "ry", "rz"], ["rx", "rz"], ["z", "rx", "ry"])}
        elif self.chance(0.1):
            motion |= {"linear_damping": rng.random(), "angular_damping": rng.random()}
        collider = self.solid(
            self.pick(*SHAPES), width, density=10 ** rng.uniform(2.3, 3.7), **self.surface()
        )
        return mover(collider, at, rng.uniform(0, 360, 3), **motion)

    def drives(self) -> list[Data]:
        cell, low = self.cell, (0, 0.75 * self.cell - self.half[1], 0)
        turntable = shape("cylinder", radius=cell, height=0.3 * cell)
        drives = [
            {"wind": {"velocity": self.rng.standard_normal(3) * 4 * self.speed, "gust": 3 * self.speed}},
            {"water": {"size": self.half * (2, 1, 2)}, "transform": {"position": (0, -self.half[1] / 2, 0)}},
            {"attractor": {"strength": GRAVITY * cell * cell, "radius": cell}},
            mover(turntable, low, kind="kinematic", angular_velocity=(0, self.speed / cell, 0)),
            fixture(cuboid(2 * self.half[0], 0.2 * cell, cell, surface_velocity=(self.speed, 0, 0)), low),
        ]
        return [drive for drive in drives if self.chance(0.5)]

    def joints(self, bodies: list[Data], driven: bool) -> list[Data]:
        """Each of some bodies is tied to the world or to the nearest before it, which makes trees."""
        places = np.array([body["transform"]["position"] for body in bodies])
        joints, share = [], self.pick(0.2, 0.5, 0.9)
        for b, body in enumerate(bodies):
            if self.chance(share) and "lock" not in body["rigid_body"]:
                ends, other = {"b": body["name"]}, places[b] + (0, 0.4 * self.cell, 0)
                if b and self.chance(0.85):
                    a = np.linalg.norm(places[:b] - places[b], axis=1).argmin()
                    ends["a"], other = bodies[a]["name"], places[a]
                joint = self.joint(self.pick(*JOINTS), other, places[b], driven)
                joints.append({"joint": ends | joint | {"collide": self.chance(0.3)}})
        return joints

    def joint(self, kind: str, a: np.ndarray, b: np.ndarray, driven: bool) -> Data:
        rng, span = self.rng, np.linalg.norm(b - a)
        weight = 100 * self.cell**3 * GRAVITY  # N, of a middling body
        joint: Data = {"kind": kind, "anchor": (a + b) / 2}
        if kind in ("ball", "hinge", "slider"):
            joint["axis"] = rng.standard_normal(3)
        if kind in ("distance", "spring"):  # between the origins, so that a trace gives a spring's length
            joint |= {"anchor": a, "anchor_b": b}
        if kind == "spring":
            stiffness = weight / self.cell * 10 ** rng.uniform(0, 2)
            return joint | {
                "rest_length": span,
                "stiffness": stiffness,
                "damping": self.pick(0, stiffness / 50),
            }
        if self.chance(0.6):
            reach = np.array([-1, 1]) * rng.uniform(0.1, 1, 2)
            joint |= {
                "ball": {"swing_limit": rng.uniform(15, 120), "twist_limits": reach * 90},
                "hinge": {"limits": reach * 200},
                "slider": {"limits": reach * self.cell},
                "distance": {"limits": [0, span * 1.2]},
            }.get(kind, {})
        if kind in ("hinge", "slider") and self.chance(0.3):  # with no speed, a motor is friction
            speed, force = (1 / self.cell, weight * self.cell) if kind == "hinge" else (0.2, weight)
            joint["motor"] = {"speed": speed * self.speed * driven, "max_force": force}
        return joint | ({"break_force": 30 * weight} if self.chance(0.1) else {})
