"""Makes the T-handle of `tumble`, the island of `lander`, and the examples' sounds.

python tools/assets.py
"""

from __future__ import annotations

import wave
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import zoom

BUNDLED = Path(__file__).resolve().parent.parent / "levels" / "bundled"
EXAMPLES = BUNDLED.parents[1] / "examples"
SOUND_RATE = 22050  # samples a second

# As (distance along the axis, radius), in m. Each is convex, so the mesh collides just as it is drawn.
BAR = ((-2.0, 0.26), (-1.75, 0.38), (1.75, 0.38), (2.0, 0.26))
STEM = ((0.0, 0.27), (2.05, 0.27), (2.3, 0.03))
BAR_SIDES, STEM_SIDES = 8, 20

ISLAND_SIDE, ISLAND_HEIGHT, ISLAND_POINTS = 220.0, 48.0, 97  # as in lander.yaml
HILLS = (  # x, z, radius and height, in m
    (-38, -2, 24, 34),
    (44, 6, 20, 27),
    (2, 2, 17, 10),
    (-30, -62, 21, 21),
    (66, -48, 17, 17),
    (-48, 54, 20, 12),
    (42, 58, 19, 9),
)
MESAS = ((0, 60, 9, 12), (18, -52, 10, 18))  # flat tops, for the two pads


def turned(profile: tuple[tuple[float, float], ...], sides: int) -> tuple[np.ndarray, list[list[int]]]:
    """The vertices and faces of a solid of revolution about y, with a flat side toward each of ±x and ±z."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    vertices = np.array([(r * np.sin(a), y, r * np.cos(a)) for y, r in profile for a in angles])
    rings = np.arange(len(vertices)).reshape(-1, sides)
    ahead = np.roll(rings, -1, axis=1)
    walls = np.stack([rings[:-1], ahead[:-1], ahead[1:], rings[1:]], axis=-1).reshape(-1, 4)
    return vertices, [*walls.tolist(), rings[0, ::-1].tolist(), rings[-1].tolist()]


def t_handle() -> str:
    """The bar lies along x. The stem points along y, which is the axis of the middle moment."""
    (bar, bar_faces), (stem, stem_faces) = turned(BAR, BAR_SIDES), turned(STEM, STEM_SIDES)
    bar = bar[:, [1, 2, 0]]
    vertices = np.concatenate([bar, stem + np.array([0, bar[:, 1].max(), 0])])
    faces = bar_faces + [[index + len(bar) for index in face] for face in stem_faces]
    rows = ["# A T-handle, in metres. Written by tools/assets.py."]
    rows += ["v " + " ".join(f"{x:.5f}" for x in vertex) for vertex in vertices]
    rows += ["f " + " ".join(str(index + 1) for index in face) for face in faces]
    return "\n".join(rows) + "\n"


def island() -> Image.Image:
    line = np.linspace(-ISLAND_SIDE / 2, ISLAND_SIDE / 2, ISLAND_POINTS)
    x, z = np.meshgrid(line, line)
    random = np.random.default_rng(4)
    rough = sum(
        zoom(random.uniform(-1, 1, (cells, cells)), ISLAND_POINTS / cells) * (9 / cells) ** 0.9
        for cells in (9, 17, 33)
    )
    hills = sum(top * np.exp(-((x - at_x) ** 2 + (z - at_z) ** 2) / r**2) for at_x, at_z, r, top in HILLS)
    heights = (6 + hills + rough * (2.2 + 0.11 * hills)) * _fade(np.hypot(x, z), 78, 110)
    for at_x, at_z, radius, top in MESAS:
        heights += (top - heights) * _fade(np.hypot(x - at_x, z - at_z), radius, radius + 11)
    return Image.fromarray(np.round(np.clip(heights / ISLAND_HEIGHT, 0, 1) * 65535).astype(np.uint16))


def _fade(distance: np.ndarray, near: float, far: float) -> np.ndarray:
    """Smoothly from 1 at `near` to 0 at `far`."""
    share = np.clip((far - distance) / (far - near), 0, 1)
    return share * share * (3 - 2 * share)


def write_sweep(path: Path, start: float, end: float, seconds: float) -> None:
    """A tone that slides from one frequency to another, in Hz, as it dies away."""
    pitch = np.geomspace(start, end, int(seconds * SOUND_RATE))
    samples = (
        np.tanh(3 * np.sin(2 * np.pi * np.cumsum(pitch) / SOUND_RATE)) * np.linspace(1, 0, len(pitch)) ** 2
    )
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SOUND_RATE, 0, "NONE", ""))
        file.writeframes((samples * 9000).astype("<i2").tobytes())


if __name__ == "__main__":
    (BUNDLED / "t_handle.obj").write_text(t_handle())
    island().save(BUNDLED / "island.png", optimize=True)
    write_sweep(EXAMPLES / "brawler" / "zap.wav", 1400, 300, 0.18)
    write_sweep(EXAMPLES / "brawler" / "hit.wav", 220, 55, 0.3)
