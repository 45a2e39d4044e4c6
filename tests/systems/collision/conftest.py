"""A bench that runs the narrow phase on one pair, and independent NumPy geometry to hold it against."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.geometry import Box, Capsule, Cone, Cylinder, Hull, Mesh, Shape, Sphere
from polhode.kernels import Column, Struct, Tables, allocate, formula, kernel, local
from polhode.kernels.vectors import ZERO, Quat, Vec
from polhode.systems import Part
from polhode.systems.colliders.parts import Compound
from polhode.systems.colliders.shape_table import ShapeTable
from polhode.systems.collision.contacts.collide import Manifolds, MovingCollider, collide, sensed
from polhode.systems.collision.narrow_phase.distance import closest
from polhode.systems.collision.narrow_phase.gjk import Gap
from polhode.systems.collision.narrow_phase.midphase import ProxyPairs, next_pair, start_pairs

COLLIDE, SENSE, MEASURE = range(3)


class Pose(Struct):
    collider: int
    position: Vec
    rotation: Quat
    center: Vec
    travel: Vec
    turn: Vec


class Bench(Tables):
    shape_table: ShapeTable
    poses: Column[Pose]
    manifolds: Column[Manifolds]
    gaps: Column[Gap]


@formula
def placed(pose):
    return MovingCollider(pose.collider, pose.position, pose.rotation, pose.center, pose.travel, pose.turn)


@kernel
def run(bench: Bench, job: int, margin: float) -> int:
    total = 0
    for k in range(0, len(bench.poses), 2):
        a, b = placed(bench.poses[k]), placed(bench.poses[k + 1])
        if job == COLLIDE:
            bench.manifolds[0].context.margin, bench.manifolds[0].context.least_depth = margin, 1e30
            collide(bench.shape_table, a, b, bench.manifolds[0])
            total += bench.manifolds[0].count
        elif job == SENSE:
            total += sensed(bench.shape_table, a, b)
        else:
            pairs = local(ProxyPairs)
            start_pairs(bench.shape_table, a, b, margin, pairs)
            while next_pair(bench.shape_table, pairs):
                bench.gaps[0].approximate = False
                closest(bench.shape_table, pairs.a, pairs.b, ZERO, margin, bench.gaps[0])
    return total


class Body:
    """A shape or a list of parts, with a pose and a motion."""

    def __init__(self, shape, position=(0, 0, 0), rotation=None, travel=(0, 0, 0), turn=(0, 0, 0)):
        self.shape, self.rotation = shape, Rotation.identity() if rotation is None else rotation
        self.position, self.travel, self.turn = (np.array(v, float) for v in (position, travel, turn))

    def height(self, directions):
        """How far a convex shape reaches along unit directions."""
        d, shape = self.rotation.apply(directions, inverse=True), self.shape
        y, across = d[..., 1], np.hypot(d[..., 0], d[..., 2])
        match shape:
            case Sphere():
                reach = shape.radius
            case Box():
                reach = np.abs(d) @ shape.size / 2
            case Capsule():
                reach = shape.radius + np.abs(y) * (shape.height / 2 - shape.radius)
            case Cylinder():
                reach = shape.radius * across + np.abs(y) * shape.height / 2
            case Cone():
                reach = np.maximum(y * shape.height / 2, shape.radius * across - y * shape.height / 2)
            case _:
                reach = (d @ shape.vertices.T).max(axis=-1)
        return reach + directions @ self.position

    def at(self, time):
        turned = Rotation.from_rotvec(self.turn * time) * self.rotation
        return Body(self.shape, self.position + self.travel * time, turned)


class Narrow:
    Body = Body

    def __init__(self):
        self.bench = Bench(manifolds=allocate(Manifolds, 1), gaps=allocate(Gap, 1))

    def run(self, job, margin, *bodies):
        self.bench.poses = poses = allocate(Pose, len(bodies))
        for k, body in enumerate(bodies):
            parts = [Part(body.shape)] if isinstance(body.shape, Shape) else body.shape
            row = self.bench.shape_table.add(Compound(parts))
            poses[k] = row, body.position, body.rotation.as_quat(), (0, 0, 0), body.travel, body.turn
        return run(self.bench, job, margin)

    def collide(self, a, b, margin=0.01):
        """The manifolds, with their points in the world."""
        found = []
        for manifold in self.bench.manifolds[0]["manifolds"][: self.run(COLLIDE, margin, a, b)]:
            fields = {name: np.array(manifold[name]) for name in manifold.dtype.names}
            for name, origin in (("on_a", a.position), ("on_b", b.position), ("separations", 0)):
                fields[name] = fields[name][: manifold["count"]] + origin
            found.append(SimpleNamespace(**fields))
        return found

    def sensed(self, a, b):
        return self.run(SENSE, 0.0, a, b)

    def gap(self, a, b):
        """The exact distance, normal and point on A."""
        self.run(MEASURE, 1e9, a, b)
        gap = self.bench.gaps[0]
        return float(gap["distance"]), gap["normal"].copy(), gap["point"] + b.position

    @staticmethod
    def separation(a, b, normals):
        return -b.height(-normals) - a.height(normals)

    def best_separation(self, a, b, rng):
        """The signed distance is the best separation along any direction: search ever more finely."""
        best = np.zeros(3)
        for spread, count in ((1.0, 4000), *((0.1 * 0.4**k, 150) for k in range(6))):
            normals = best + spread * rng.normal(size=(count, 3))
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            values = self.separation(a, b, normals)
            best = normals[values.argmax()]
        return values.max()

    @staticmethod
    def shape(kind, rng, size=1.0):
        x, y, z = size * rng.uniform(0.3, 1, 3)
        return {
            "sphere": lambda: Sphere(x / 2),
            "capsule": lambda: Capsule(x / 3, x + y),
            "box": lambda: Box((x, y, z)),
            "cylinder": lambda: Cylinder(x / 2, y),
            "cone": lambda: Cone(x / 2, y),
            "hull": lambda: Hull(size * rng.uniform(-0.5, 0.5, (20, 3))),
            "triangle": lambda: Mesh(size * rng.uniform(-1, 1, (3, 3)), [[0, 1, 2]]),
        }[kind]()


@pytest.fixture
def narrow():
    return Narrow()
