"""The shape table: colliders packed for kernels. It is only a cache, and its order decides nothing."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np

from ...geometry import Heightfield, Hull, Mesh, Shape
from ...geometry.mass.triangles import area_vectors
from ...geometry.shapes.primitive import primitive_of
from ...geometry.values.value import digest
from ...kernels import I8, I32, WIDTH, Column, Struct, Tables, Wide, WideInt, allocate
from ...kernels.vectors import Quat, Vec, WideVec, as_array, cross, dot, length, matrix, rotate, unit, vec
from .aabb_tree import FAR, Node
from .aabb_tree_building import tree_nodes
from .free_runs import FreeRuns
from .kinds import HEIGHTFIELD, HULL, KIND_OF, MESH, PLANE, REVOLVED
from .layers import EVERY_LAYER, MAX_LAYERS, too_many
from .materials import Material, rule_number
from .parts import Compound, Part, layers_of
from .revolution import RoundPart, axis_of_revolution

_SLACK = 2**18  # bytes that may be packed before the table is first collected
_MAX_EDGES = 256  # past this many, trying every edge of a hull is slower than GJK


class PackedCollider(Struct):
    """A collider, in its entity's frame."""

    center: Vec  # of the box around it
    half: Vec  # of that box; FAR if it is unbounded
    radius: float  # of a ball around it, about the entity's origin
    thickness: float  # the least full width of its thinnest solid child; FAR if it has only surfaces
    axis_point: Vec  # see `revolution.py`
    axis: Vec
    layers: int  # a bit for each layer that a part is on
    collides_with: int  # and for each that a part collides with
    first: I32  # of its run of children
    count: I32
    root: I32  # of the tree over its children, if it has several
    unbounded: bool  # it holds a plane
    solid: bool  # it has parts that are not sensors
    sensor: bool  # it has parts that are
    sees_sensors: bool  # and some of those report sensors
    simple: bool  # it is one convex child, or one plane, and is not one-way
    has_axis: bool


class PackedMaterial(Struct):
    friction: float
    restitution: float
    rolling_friction: float
    surface_velocity: Vec
    name: int  # its digest, or 0
    friction_mix: I8
    restitution_mix: I8


class ChildShape(Struct):
    """A part, or one hull of a part that was cut into several."""

    position: Vec  # in the entity's frame
    rotation: Quat
    half: Vec  # of a box; (radius, half the height, radius) of a cylinder or cone
    rounding: float  # the radius of a sphere or capsule, which is added all round
    inner: float  # half its least width
    outer: float  # the radius of a ball about `position` that holds it, rounding aside
    kind: I32
    shape: I32  # its row of `hulls` or of `meshes`
    part: I32  # its part's place in the collider
    sensor: bool
    placed: bool  # it is moved or turned from the entity's origin
    one_way: bool
    sees_sensors: bool
    layer: int  # a bit for each
    collides_with: int
    first_material: I32  # of its run of `triangle_materials`, or -1
    material: PackedMaterial


class PackedHull(Struct):
    """A hull, about its own middle."""

    first_block: I32
    block_count: I32
    first_vertex: I32
    vertex_count: I32
    first_face: I32
    face_count: I32
    first_edges: I32
    edges_count: I32  # blocks of them; none are kept for a hull with very many


class Block(Struct):
    """Eight vertices of a hull. The last block is filled up with its last vertex."""

    points: Annotated[Vec, "f64", "wide"]


class EdgeBlock(Struct):
    """Eight edges of a hull, each with the planes of its two faces. Numbers count from the hull's first."""

    normals: Annotated[Column[WideVec], 2]
    offsets: Annotated[Column[Wide], 2]
    twice_cosine: Wide  # of the angle between the normals
    faces: Annotated[Column[WideInt], 2]
    ends: Annotated[Column[WideInt], 2]


class HullVertex(Struct):
    point: Vec
    first: I32  # of its run of `links`: the faces around it, counted from the hull's first
    count: I32


class HullFace(Struct):
    normal: Vec
    offset: float  # normal · p, for p on the face
    first: I32  # of its run of `links`: its vertices, counter-clockwise, counted from the hull's first
    count: I32


class PackedMesh(Struct):
    root: I32  # of a tree whose items count from `first_triangle`
    first_triangle: I32
    first_point: I32
    count: I32  # of the shape's `triangles`


class Triangle(Struct):
    """Rows of `points`, counted from the mesh's first."""

    a: I32
    b: I32
    c: I32
    number: I32  # its place in the shape's `triangles`, of which those with no area are not packed


class _Geometry(NamedTuple):
    """What children of the same shape share. `low` and `high` bound it about `middle`."""

    kind: int
    half: tuple[float, float, float]
    rounding: float
    inner: float
    outer: float
    low: Vec
    high: Vec
    row: int = -1
    middle: Vec = Vec(0.0, 0.0, 0.0)


_Runs = list[tuple[str, int, int]]
"""The rows that something has taken: each run's column, first row and count."""


class _Packed(NamedTuple):
    """A compound in the table, and what it holds on to."""

    row: int
    runs: _Runs
    shapes: list[int]  # digests
    layers: frozenset[str]
    material_names: dict[int, str]


class ShapeTable(Tables):
    """The colliders that a world uses. A row never moves, but after `collect` it may go to another."""

    colliders: Column[PackedCollider]
    children: Column[ChildShape]
    hulls: Column[PackedHull]
    blocks: Column[Block]
    edges: Column[EdgeBlock]
    vertices: Column[HullVertex]
    faces: Column[HullFace]
    links: Column[I32]
    meshes: Column[PackedMesh]
    triangles: Column[Triangle]
    points: Column[Vec]
    nodes: Column[Node]
    materials: Column[PackedMaterial]
    triangle_materials: Column[I32]  # rows of `materials`, by a triangle's number

    def __init__(self) -> None:
        super().__init__()
        self._free = {column: FreeRuns() for column in self.field_names()}
        self._packed: dict[int, _Packed] = {}
        self._geometries: dict[int, tuple[_Geometry, _Runs]] = {}
        self._layer_bits: dict[str, int] = {}
        self.material_names: dict[int, str] = {}  # by digest
        self._taken: _Runs = []  # by what is being packed
        self._bytes, self._collect_at = 0, _SLACK
        self.crowded = False  # it has doubled since it was last collected
        self.collections = 0  # whoever keeps data by row must drop it when this rises

    def __len__(self) -> int:
        return self._free["colliders"].end

    def add(self, compound: Compound) -> int:
        """The compound's row of `colliders`."""
        if compound.digest not in self._packed:
            self._admit_layers(compound.layer_names)
            self._taken = []
            row, shapes = (
                self._pack(compound),
                (shape for part in compound.parts for shape in _children(part)),
            )
            digests = [shape.digest for shape in shapes if isinstance(shape, Hull | Mesh | Heightfield)]
            named = (name for p in compound.parts for name in (p.material, *(m.name for m in p.materials)))
            names = {digest(name): name for name in named if name}
            self.material_names |= names
            self._packed[compound.digest] = _Packed(row, self._taken, digests, compound.layer_names, names)
        return self._packed[compound.digest].row

    def has_layers_for(self, compounds: Iterable[Compound]) -> bool:
        new = (compound.layer_names for compound in compounds if compound.digest not in self._packed)
        return len(set(self._layer_bits).union(*new)) <= MAX_LAYERS

    def collect(self, alive: Collection[int]) -> None:
        """Free the compounds whose digests are not among these, with their own shapes and layers."""
        freed = [self._packed.pop(key).runs for key in list(self._packed) if key not in alive]
        shapes = {key for packed in self._packed.values() for key in packed.shapes}
        freed += [self._geometries.pop(key)[1] for key in list(self._geometries) if key not in shapes]
        layers = {name for packed in self._packed.values() for name in packed.layers}
        self._layer_bits = {name: bit for name, bit in self._layer_bits.items() if name in layers}
        self.material_names = {k: name for p in self._packed.values() for k, name in p.material_names.items()}
        for runs in freed:
            for column, first, count in runs:
                self._free[column].release(first, count)
                self._bytes -= getattr(self, column)[first : first + count].nbytes
        self._collect_at, self.crowded = 2 * self._bytes + _SLACK, False
        self.collections += bool(freed)

    def layer_mask(self, names: Iterable[str] | None) -> int:
        """The bits of those layers, None being all. A name that no part uses has none."""
        if names is None:
            return EVERY_LAYER
        return sum(self._layer_bits.get(name, 0) for name in set(names))  # whole numbers

    def _admit_layers(self, names: frozenset[str]) -> None:
        known = self._layer_bits
        new = names - known.keys()
        if len(known) + len(new) > MAX_LAYERS:
            raise too_many(max(new))
        for name in sorted(new):
            taken = self.layer_mask(known)
            known[name] = ~taken & (taken + 1)  # the lowest bit that is free

    def _append(self, column: str, rows: Any) -> int:
        first = self._free[column].take(len(rows))
        end = first + len(rows)
        if end > len(getattr(self, column)):
            self.reserve(max(end, 16), column)
        run = getattr(self, column)[first:end]
        run[:] = rows
        self._taken.append((column, first, len(rows)))
        self._bytes += run.nbytes
        self.crowded = self._bytes > self._collect_at
        return first

    def _pack(self, compound: Compound) -> int:
        children, round_parts, lows, highs = [], [], [], []
        radius, thickness, layers, collides_with, kinds = 0.0, FAR, 0, 0, set()
        solid = not all(part.sensor for part in compound.parts)
        for number, part in enumerate(compound.parts):
            layer, mask = self.layer_mask(layers_of(part)), self.layer_mask(part.collides_with)
            layers, collides_with = layers | layer, collides_with | mask
            material = (self._pack_triangle_materials(part), _material_row(part, part.material))
            for shape in _children(part):
                geometry = self.geometry(shape)
                position, low, high = _placed(geometry, part)
                placed = any(position) or part.rotation[3] != 1.0 or any(part.rotation[:3])
                core = (geometry.half, geometry.rounding, geometry.inner, geometry.outer)
                flags = (part.sensor, placed, part.one_way, part.sees_sensors)
                identity = (geometry.kind, geometry.row, number, *flags, layer, mask)
                children.append((position, part.rotation, *core, *identity, *material))
                if geometry.kind & REVOLVED:
                    size = geometry.half[0] + geometry.rounding
                    round_parts.append(RoundPart(geometry.kind, size, position, part.rotation))
                lows.append(low)
                highs.append(high)
                kinds.add(geometry.kind)
                radius = max(
                    radius, (length(Vec(*position)) if placed else 0.0) + geometry.outer + geometry.rounding
                )
                if part.sensor != solid:
                    thickness = min(thickness, 2 * geometry.inner)
        low, high, root = lows[0], highs[0], -1
        if len(children) > 1:
            root = self._append("nodes", tree_nodes(np.array(lows), np.array(highs)))
            low, high = np.min(lows, axis=0).tolist(), np.max(highs, axis=0).tolist()
        center = tuple((a + b) / 2 for a, b in zip(low, high, strict=True))
        half = tuple((b - a) / 2 for a, b in zip(low, high, strict=True))
        run = (self._append("children", children), len(children), root)
        sensor = any(part.sensor for part in compound.parts)
        sees_sensors = sensor and any(part.sensor and part.sees_sensors for part in compound.parts)
        simple = len(children) == 1 and not kinds & {MESH, HEIGHTFIELD} and not compound.parts[0].one_way
        has_axis, *axis = axis_of_revolution(round_parts)
        flags = (PLANE in kinds, solid, sensor, sees_sensors, simple, has_axis)
        return self._append(
            "colliders",
            [(center, half, radius, thickness, *map(tuple, axis), layers, collides_with, *run, *flags)],
        )

    def _pack_triangle_materials(self, part: Part) -> int:
        if part.triangle_materials is None or getattr(part.shape, "pieces", ()):
            return -1
        first = self._append("materials", [_material_row(each, each.name) for each in part.materials])
        return self._append("triangle_materials", first + np.asarray(part.triangle_materials))

    def geometry(self, shape: Shape) -> _Geometry:
        if not isinstance(shape, Hull | Mesh | Heightfield):
            return _primitive(shape)
        if shape.digest not in self._geometries:
            outer, self._taken = self._taken, []
            geometry = self._pack_hull(shape) if isinstance(shape, Hull) else self._pack_mesh(shape)
            self._geometries[shape.digest], self._taken = (geometry, self._taken), outer
        return self._geometries[shape.digest][0]

    def _pack_hull(self, hull: Hull) -> _Geometry:
        middle = np.array([math.fsum(column) for column in hull.vertices.T.tolist()]) / len(hull.vertices)
        points = hull.vertices - middle
        corners, every = [Vec(*point) for point in points.tolist()], vec(points)
        around: list[list[int]] = [[] for _ in corners]
        faces, links, width = [], [], math.inf
        for number, face in enumerate(hull.faces):
            spokes = [corners[k] - corners[face[0]] for k in face[1:]]
            normal = unit(sum((cross(a, b) for a, b in pairwise(spokes)), Vec(0.0, 0.0, 0.0)))  # not floats
            heights = dot(every, normal)
            width = min(width, heights.max() - heights.min())
            faces.append((tuple(normal), heights.max(), len(links), len(face)))
            links += face
            for k in face:
                around[k].append(number)
        vertices = []
        for corner, numbers in zip(corners, around, strict=True):
            vertices.append((tuple(corner), len(links), len(numbers)))
            links += numbers
        start = self._append("links", links)
        faces, vertices = (
            [(*rest, start + k, count) for *rest, k, count in run] for run in (faces, vertices)
        )
        blocks = allocate(Block, -(-len(points) // WIDTH))
        blocks["points"] = _in_lanes(points)
        edges = _edge_blocks(hull, np.array([(*normal, offset) for normal, offset, _, _ in faces]))
        runs = (("blocks", blocks), ("vertices", vertices), ("faces", faces), ("edges", edges))
        row = self._append("hulls", [tuple(n for name, r in runs for n in (self._append(name, r), len(r)))])
        low, high, outer = vec(points.min(axis=0)), vec(points.max(axis=0)), float(length(every).max())
        half = tuple(np.abs(points).max(axis=0).tolist())
        return _Geometry(HULL, half, 0.0, float(width) / 2, outer, low, high, row, vec(middle))

    def _pack_mesh(self, mesh: Mesh | Heightfield) -> _Geometry:
        points = mesh.vertices
        areas = vec(area_vectors(points, mesh.triangles))
        numbers = np.flatnonzero(dot(areas, areas) > 0.0).astype(np.int32)
        triangles = np.column_stack([mesh.triangles[numbers], numbers])
        a, b, c = (points[corner] for corner in triangles.T[:3])
        nodes = tree_nodes(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
        runs = ("nodes", nodes), ("triangles", triangles.view(Triangle.dtype())[:, 0]), ("points", points)
        row = self._append(
            "meshes", [(*(self._append(name, rows) for name, rows in runs), len(mesh.triangles))]
        )
        # A hole leads under the ground, so nothing there may be lifted out.
        kind = MESH if isinstance(mesh, Mesh) or len(mesh.holes) else HEIGHTFIELD
        low, high = map(vec, mesh.bounds)
        return _Geometry(kind, (0.0, 0.0, 0.0), 0.0, FAR, float(length(vec(points)).max()), low, high, row)


def _material_row(surface: Part | Material, name: str | None) -> tuple[Any, ...]:
    numbers = (surface.friction, surface.restitution, surface.rolling_friction, surface.surface_velocity)
    rules = rule_number(surface.friction_mix), rule_number(surface.restitution_mix)
    return (*numbers, digest(name) if name else 0, *rules)


def _children(part: Part) -> Iterable[Shape]:
    return getattr(part.shape, "pieces", ()) or (part.shape,)


def _in_lanes(rows: np.ndarray) -> np.ndarray:
    """Blocks of eight rows, with the row as their last axis. The last row fills up the last block."""
    rows = rows[np.minimum(np.arange(len(rows) + -len(rows) % WIDTH), len(rows) - 1)]
    return np.moveaxis(rows.reshape(-1, WIDTH, *rows.shape[1:]), 1, -1)


def _edge_blocks(hull: Hull, planes: np.ndarray) -> np.ndarray:
    face_of = {edge: k for k, face in enumerate(hull.faces) for edge in pairwise((*face, face[0]))}
    if len(face_of) > 2 * _MAX_EDGES:
        return allocate(EdgeBlock, 0)
    ends = [(tail, head) for tail, head in face_of if tail < head]
    faces = np.array([(face_of[tail, head], face_of[head, tail]) for tail, head in ends])
    normals, blocks = planes[faces, :3], allocate(EdgeBlock, -(-len(ends) // WIDTH))
    blocks["normals"], blocks["offsets"] = _in_lanes(normals), _in_lanes(planes[faces, 3])
    blocks["twice_cosine"] = _in_lanes(2 * dot(vec(normals[:, 0]), vec(normals[:, 1])))
    blocks["faces"], blocks["ends"] = _in_lanes(faces), _in_lanes(np.array(ends))
    return blocks


@lru_cache(maxsize=64)  # a game casts the same few shapes in every tick
def _primitive(shape: Shape) -> _Geometry:
    primitive = primitive_of(shape)
    if primitive is None:
        raise ValueError(f"the type {type(shape).__name__} is not a shape that can collide")
    kind, (half, rounding, inner, outer) = KIND_OF[primitive.key], primitive.core(shape)
    if kind == PLANE:
        half, inner, outer = (FAR, FAR, FAR), FAR, FAR
    x, y, z = half[0] + rounding, half[1] + rounding, half[2] + rounding
    return _Geometry(kind, half, rounding, inner, outer, Vec(-x, -y, -z), Vec(x, y, z))


def _placed(geometry: _Geometry, part: Part) -> tuple[tuple[float, ...], ...]:
    """A child's position in the entity's frame, and the lowest and highest corner of a box around it."""
    low, high, middle = geometry.low, geometry.high, geometry.middle
    if any(part.rotation[:3]) and geometry.kind != PLANE:
        rotation = Quat(*part.rotation)
        center, half = rotate(rotation, (low + high) * 0.5), abs(matrix(rotation)) * ((high - low) * 0.5)
        reach = geometry.outer + geometry.rounding
        low = vec(np.maximum(as_array(center - half), -reach))
        high = vec(np.minimum(as_array(center + half), reach))
        middle = rotate(rotation, middle)
    x, y, z = part.position
    x, y, z = x + middle.x, y + middle.y, z + middle.z
    return (x, y, z), (x + low.x, y + low.y, z + low.z), (x + high.x, y + high.y, z + high.z)
