"""Makes the track and the car of `rally`: python tools/rally_track.py"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from gltf_writer import PHYSICS, Glb
from PIL import Image, ImageColor
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter, zoom
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.transform import Rotation

BUNDLED = Path(__file__).resolve().parent.parent / "levels" / "bundled"
# The middle of the road, in m. The lap starts at the first point, toward −z.
ROUTE = np.array(
    [
        *[(0, 2, 20), (0, 2.5, -25), (-7, 5, -66), (-35, 8.5, -88), (-64, 11, -74), (-92, 13, -86)],
        *[(-120, 12.5, -66), (-124, 9.5, -22), (-124, 5, 25), (-122, 3, 68), (-101, 3, 101), (-64, 3.4, 106)],
        *[(-29, 3, 102), (-4, 2, 70), (0, 2, 20)],
    ]
)
HALF_WIDTH, SHOULDER, STEP = 6.0, 3.0, 3.0  # m
# Each surface holds from its distance along the lap, in m, until the next one's.
SURFACES = ((0, "tarmac"), (96, "gravel"), (159, "snow"), (219, "gravel"), (405, "planks"), (459, "tarmac"))
FRICTION = {"tarmac": 0.85, "gravel": 0.55, "snow": 0.22, "planks": 0.7, "grass": 0.3}
JUMP_AT, GATES = 282.0, 22
CELL, LOW, HIGH = 5.0, (-205, -170), (80, 185)  # of the ground's grid, and its corners in x and z
WATER_LEVEL = -0.8
UP = np.array([0.0, 1.0, 0.0])

_chords = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(ROUTE, axis=0), axis=1))])
LAP = STEP * round(_chords[-1] / STEP)
road = CubicSpline(_chords * LAP / _chords[-1], ROUTE, bc_type="periodic")
random = np.random.default_rng(11)

Solid = tuple[np.ndarray, str]  # the points of a convex piece, and its colour


def light(color: str) -> np.ndarray:
    return (np.array(ImageColor.getrgb(color)) / 255) ** 2.2


def fade(value: np.ndarray, start: float, end: float) -> np.ndarray:
    share = np.clip((value - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def across(distance: Any) -> np.ndarray:
    """Level, to the driver's right."""
    right = np.cross(road(distance, 1), UP)
    return right / np.linalg.norm(right, axis=-1, keepdims=True)


def pose(distance: float, right: float = 0, up: float = 0) -> dict[str, list[float]]:
    ahead = road(distance, 1)
    turn = Rotation.from_euler(
        "YX", [np.arctan2(-ahead[0], -ahead[2]), np.arctan2(ahead[1], np.hypot(*ahead[::2]))]
    )
    place = road(distance) + across(distance) * right + turn.apply(UP) * up
    return {"translation": place.round(3).tolist(), "rotation": turn.as_quat().round(6).tolist()}


def grain(blur: Any) -> np.ndarray:
    field = gaussian_filter(random.normal(size=(128, 128)), blur, mode="wrap")
    return (field / field.std())[..., None]


def texture(kind: str) -> Image.Image:
    """Across the road, and 12 m along it."""
    v, u = np.mgrid[0:1:128j, 0:1:128j][..., None]
    side = np.abs(u - 0.5) * 2 * (HALF_WIDTH + SHOULDER)  # m from the middle
    ruts = np.exp(-(((np.abs(side - 2.6) - 0.9) / 0.45) ** 2))
    if kind == "tarmac":
        color = np.array([84, 87, 98]) + 3 * grain(0.6) + 2 * grain(6) - 6 * ruts
        color = np.where((side < 0.15) & (v < 0.45), 235, color)
        color = np.where(side > HALF_WIDTH - 0.5, np.where(v * 4 % 1 < 0.5, (226, 74, 62), 240), color)
        color = np.where(side > HALF_WIDTH + 0.5, (196, 176, 128) + 7 * grain(0.7), color)
    elif kind == "gravel":
        color = np.array([200, 150, 102]) + 8 * grain(0.6) + 5 * grain((9, 1.5)) - 24 * ruts
    elif kind == "snow":
        color = np.array([236, 243, 250]) + 3 * grain((8, 1)) - ruts * (52, 30, 12)
    elif kind == "planks":
        board = np.minimum(v * 16, 15).astype(int)
        color = np.array([172, 122, 76]) + random.normal(0, 11, 16)[board] + 5 * grain((0.5, 9))
        color = color * np.where(v * 16 % 1 < 0.14, 0.55, 1)
    else:
        color = np.array([232, 232, 232]) + 6 * grain(0.7) + 7 * grain(2.5) + 4 * grain(9)
    return Image.fromarray(color.clip(0, 255).astype(np.uint8)).quantize(48)


def grid_triangles(rows: int, columns: int) -> np.ndarray:
    at = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def smooth_normals(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = points[triangles.T]
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def block(size: Any, at: Any = (0, 0, 0)) -> np.ndarray:
    return ((np.arange(8)[:, None] >> np.arange(3) & 1) - 0.5) * size + at


def turned(*rings: tuple[float, float], sides: int = 8) -> np.ndarray:
    """From pairs of radius and height."""
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.array([(r * np.sin(a), y, r * np.cos(a)) for r, y in rings for a in angles])


def faceted(glb: Glb, solids: list[Solid], gloss: float = 0.1) -> int:
    corners, colors = [], []
    for points, color in solids:
        hull = ConvexHull(points)
        faces = points[hull.simplices]
        inward = (np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]) * hull.equations[:, :3]).sum(
            1
        ) < 0
        corners += list(np.where(inward[:, None, None], faces[:, ::-1], faces).reshape(-1, 3))
        colors += [light(color)] * faces[..., 0].size
    return glb.mesh(
        glb.primitive(corners, np.arange(len(corners)), glb.material(gloss=gloss), COLOR_0=colors)
    )


def solid(glb: Glb, kind: str, **sizes: Any) -> dict[str, Any]:
    return {"collider": {"geometry": {"shape": glb.shape(kind, **sizes)}}}


def add_surface(glb: Glb, name: str, kind: str, grid: np.ndarray, uv: np.ndarray, **more: Any) -> None:
    points = np.round(grid.reshape(-1, 3) * 256) / 256  # round numbers, so that replays compress
    triangles = grid_triangles(*grid.shape[:2])
    material = glb.material(image=texture(kind), gloss=0.5 * (kind == "snow"))
    looks = {"NORMAL": smooth_normals(points, triangles), "TEXCOORD_0": uv.reshape(-1, 2)}
    friction = dict.fromkeys(("staticFriction", "dynamicFriction"), FRICTION[kind])
    collider = {
        "geometry": {"node": len(glb.tree.get("nodes", ()))},
        "physicsMaterial": glb.add("physicsMaterials", friction, PHYSICS),
    }
    extras = {"collider.rolling_friction": 0.12} if kind == "grass" else {}
    mesh = glb.mesh(glb.primitive(points, triangles, material, **looks, **more))
    glb.node(name, {"collider": collider}, mesh=mesh, extras=extras)


def add_road(glb: Glb) -> None:
    ends = [start for start, _ in SURFACES[1:]] + [LAP]
    for number, ((start, kind), end) in enumerate(zip(SURFACES, ends, strict=True)):
        along, wide = np.arange(start, end + 1, STEP), HALF_WIDTH + (0.6 if kind == "planks" else SHOULDER)
        sides, drops = np.array([wide, HALF_WIDTH, -HALF_WIDTH, -wide]), np.array([-0.6, 0, 0, -0.6])
        grid = road(along)[:, None] + across(along)[:, None] * sides[:, None] + drops[:, None] * UP
        uv = np.stack(np.meshgrid(0.5 + sides / wide / 2, along / 12), axis=-1)
        add_surface(glb, f"{kind}_{number}", kind, grid, uv)


def add_ground(glb: Glb) -> tuple[np.ndarray, np.ndarray]:
    """Returns its points, and how far each is from the road."""
    x, z = np.meshgrid(*(np.arange(low, high + 1, CELL) for low, high in zip(LOW, HIGH, strict=True)))
    along = np.arange(0, LAP, 0.5)
    gap, nearest = KDTree(road(along)[:, ::2]).query(np.stack([x, z], axis=-1))
    beside = road(along)[nearest, 1] - 0.4
    rough = sum(zoom(random.uniform(-1, 1, (n, n)), np.divide(x.shape, n)) * 45 / n for n in (7, 14, 28))
    rim = np.minimum(np.minimum(x - LOW[0], HIGH[0] - x), np.minimum(z - LOW[1], HIGH[1] - z))
    peak = 17 * np.exp(-((x + 62) ** 2 + (z + 25) ** 2) / 28**2)
    wild = gaussian_filter(beside, 3) + 2.5 + 0.55 * rough + peak + (23 + 1.5 * rough) * fade(rim, 62, 12)
    y = beside + (np.maximum(wild, 0.5) - beside) * fade(gap, 11, 36)
    river = np.minimum(
        np.hypot(x + 64 + 5 * np.sin((z - 106) / 14), np.maximum(abs(z - 98) - 42, 0)),
        np.hypot(x + 62, z - 56) - 13,
    )
    y += (-4.5 - y) * fade(river, 23, 6)
    steep = np.hypot(*np.gradient(y, CELL))[..., None]
    snowy = np.maximum(fade(y + rough, 24, 31), fade(np.hypot(x + 82, z + 86) + 1.5 * rough, 46, 30))
    color = light("#6fae4e") + (light("#b2c45c") - light("#6fae4e")) * fade(rough, -3, 7)[..., None]
    for tint, share in (
        ("#958878", fade(steep, 0.5, 0.9)),
        ("#e3cf9c", fade(y, 1, -0.4)[..., None]),
        ("#fbfdff", snowy[..., None]),
    ):
        color = color + (light(tint) - color) * share
    grid = np.stack([x, np.round(y * 32) / 32, z], axis=-1)
    add_surface(glb, "ground", "grass", grid, grid[..., ::2] / 14, COLOR_0=color.reshape(-1, 3))
    return grid.reshape(-1, 3), gap.ravel()


def add_water(glb: Glb) -> None:
    glb.node(
        "lake",
        mesh=faceted(glb, [(block((100, 0.1, 160)), "#2f8fc4")], 0.85),
        translation=[-64, WATER_LEVEL, 90],
    )
    depths = {"trigger": solid(glb, "box", size=[900, 40, 900])["collider"]}
    glb.node(
        "depths", depths, translation=[-60, WATER_LEVEL - 20.6, 0], extras={"hazard.reason": "Out of bounds"}
    )


def add_trees(glb: Glb, points: np.ndarray, gap: np.ndarray) -> None:
    trunk = (turned((0.35, -1), (0.25, 2.5), sides=5), "#6d4a32")
    tiers = [turned((2.6 - 0.65 * k, 1.6 + 1.7 * k), (0, 5.2 + 1.5 * k), sides=7) for k in range(3)]
    crown = turned((1.2, 2), (2.6, 3.4), (2.3, 5.2), (0.9, 6.4), sides=6)
    meshes = [faceted(glb, [trunk, *((tier, color) for tier in tiers)]) for color in ("#2f7050", "#3f8a55")]
    meshes += [faceted(glb, [trunk, (crown, color)]) for color in ("#e0a33c", "#d8703a")]
    free = np.flatnonzero((gap > 13) & (gap < 52) & (points[:, 1] > 1))
    stem = solid(glb, "cylinder", height=8, radiusTop=0.35, radiusBottom=0.35)
    for number, index in enumerate(random.choice(free, 190, replace=False)):
        mesh = meshes[random.integers(2 if points[index, 1] > 8 else 4)]
        place = {"translation": points[index].tolist(), "scale": [float(random.choice((1, 1.4)))] * 3}
        glb.node(f"tree_{number}", stem if gap[index] < 30 else None, mesh=mesh, **place)


def add_gates(glb: Glb) -> None:
    sensor, edge = {"trigger": solid(glb, "box", size=[34, 14, 1])["collider"]}, HALF_WIDTH + 1.6
    flags: list[Solid] = []
    for side in (-1, 1):
        flags += [(block((0.12, 4.4, 0.12), (side * edge, 0.4, 0)), "#f4f4f0")]
        flags += [
            (block((1.0, 1.5, 0.05), (side * (edge + 0.55), 1.8, 0)), "#f2604f" if side < 0 else "#fbcb45")
        ]
    arch: list[Solid] = [
        (block((0.7, 8.4, 0.7), (side * (edge + 0.75), 2, 0)), "#f2604f") for side in (-1, 1)
    ]
    for column, row in np.ndindex(20, 2):
        x, color = (column - 9.5) * 0.8, "#1a2133" if (column + row) % 2 else "#fbfbf8"
        arch += [(block((0.8, 0.8, 0.3), (x, 4.8 + 0.8 * row, 0)), color)]
        arch += [(block((0.6, 0.04, 0.6), (x * 0.75, -0.99, 0.6 * row)), color)]
    meshes = faceted(glb, arch), faceted(glb, flags)
    for order in range(GATES):
        place = pose(LAP * order / GATES, up=1)
        glb.node(f"gate_{order}", sensor, mesh=meshes[order > 0], extras={"gate.order": order}, **place)


def add_bridge(glb: Glb) -> None:
    rail = [(block((0.3, 0.25, 6.3), (0, y, 0)), "#c8452f") for y in (0, 0.55)]
    rail += [
        (block((0.4, 9.4, 0.4), (0, -3.8, 0)), "#8a5a38"),
        (block((0.5, 0.2, 0.5), (0, 1, 0)), "#fbfbf8"),
    ]
    mesh, wall = faceted(glb, rail), solid(glb, "box", size=[0.3, 1.4, 6.3])
    wall["collider"]["physicsMaterial"] = glb.add(
        "physicsMaterials", {"staticFriction": 0.02, "dynamicFriction": 0.02}, PHYSICS
    )
    for number, along in enumerate(np.arange(SURFACES[4][0] + 3, SURFACES[5][0], 6)):
        for side in (-1, 1):
            glb.node(
                f"rail_{2 * number + (side > 0)}",
                wall,
                mesh=mesh,
                **pose(along, side * (HALF_WIDTH + 0.3), 0.5),
            )


def add_jump(glb: Glb) -> None:
    def wedge(left: float, right: float) -> np.ndarray:
        return np.array(
            [(x, y, z) for x in (left, right) for y, z in ((-0.1, 4.5), (-0.1, -4.5), (1.25, -4.5))]
        )

    stripes = [(wedge(x - 4, x - 3), "#fbcb45" if x % 2 else "#2b3040") for x in range(8)]
    collider = {"geometry": {"node": len(glb.tree["nodes"]), "convexHull": True}}
    glb.node("jump", {"collider": collider}, mesh=faceted(glb, stripes), **pose(JUMP_AT))


def add_loose_things(glb: Glb) -> None:
    straps = [(block(size), "#8a5a38") for size in ((1.02, 0.16, 1.02), (0.16, 1.02, 1.02))]
    crate = faceted(glb, [(block(1), "#dba55f"), *straps]), solid(glb, "box") | {"motion": {"mass": 9}}
    drum = [(turned((0.45, -0.6), (0.45, 0.6), sides=12), "#3b74dd")]
    drum += [(turned((0.46, -0.15), (0.46, 0.15), sides=12), "#fbfbf8")]
    barrel = faceted(glb, drum, 0.5), solid(glb, "cylinder", height=1.2, radiusTop=0.45, radiusBottom=0.45)
    barrel[1]["motion"] = {"mass": 12}
    places = [
        ("crate", crate, 352, 3.2 + 1.05 * (k - (3 - row) / 2), 0.51 + row)
        for row in range(4)
        for k in range(4 - row)
    ]
    places += [
        ("barrel", barrel, 52 + row, -3.6 + k - row / 2, 0.61) for row in range(3) for k in range(row + 1)
    ]
    places += [("barrel", barrel, 478 + 5 * k, 5.2, 0.61) for k in range(5)]
    for number, (name, (mesh, physics), along, right, up) in enumerate(places):
        glb.node(f"{name}_{number}", physics, mesh=mesh, **pose(along, right, up))


def track() -> bytes:
    glb = Glb()
    add_road(glb)
    add_trees(glb, *add_ground(glb))
    for add in (add_water, add_gates, add_bridge, add_jump, add_loose_things):
        add(glb)
    return glb.content()


def car(paint: str) -> list[Solid]:
    def lofted(*rows: tuple[float, float, float]) -> np.ndarray:
        """From half a width, a height and a place along the car."""
        return np.array([(side * x, y, z) for x, y, z in rows for side in (-1, 1)])

    body = lofted(
        (0.8, -0.25, -1.9), (0.72, 0.08, -1.95), (0.84, 0.3, -0.8), (0.84, 0.32, 1.8), (0.8, -0.25, 1.85)
    )
    cabin = lofted((0.78, 0.28, -0.85), (0.62, 0.78, -0.2), (0.62, 0.78, 1.0), (0.78, 0.3, 1.65))
    solids = [(body, paint), (cabin, "#22304a"), (block((1.3, 0.06, 1.3), (0, 0.79, 0.4)), paint)]
    solids += [
        (block((0.4, 0.07, 1.31), (0, 0.795, 0.4)), "#fbfbf8"),
        (block((1.7, 0.06, 0.42), (0, 0.74, 1.8)), "#fbfbf8"),
    ]
    solids += [(block((1.7, 0.16, 0.2), (0, -0.2, z)), "#2b3040") for z in (-1.9, 1.82)]
    for side in (-1, 1):
        solids += [(block((0.06, 0.44, 0.25), (side * 0.6, 0.52, 1.72)), "#2b3040")]
        solids += [(block((0.36, 0.13, 0.06), (side * 0.55, 0.14, 1.82)), "#ff3020")]
        solids += [(block((0.32, 0.14, 0.08), (side * 0.48, 0, -1.94)), "#fff6c8")]
        solids += [(block((0.26, 0.1, 1.0), (side * 0.88, 0.16, z)), paint) for z in (-1.2, 1.2)]
    return solids


def cars() -> bytes:
    glb = Glb()
    for x, (name, paint) in enumerate((("red", "#ef5340"), ("blue", "#3b82f0"))):
        glb.node(name, mesh=faceted(glb, car(paint), 0.55), translation=[3 * x, 0, 0])
    return glb.content()


if __name__ == "__main__":
    (BUNDLED / "rally_track.glb").write_bytes(track())
    (BUNDLED / "rally_cars.glb").write_bytes(cars())
