"""What other renderers are given, against the world itself and closed forms."""

import importlib.util
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from polhode.ecs import App, RigidBody, Transform
from polhode.game import GamePlugin
from polhode.geometry import Box, Capsule, Cone, Cylinder, Heightfield, Hull, Plane, Sphere
from polhode.systems import Collider
from polhode.systems.render import Appearance, ChangeTracker, DebugOverlay, tessellate

EXAMPLES = Path(__file__).parents[3] / "examples"
HULL = Hull(np.random.default_rng(3).normal(size=(12, 3)))
# Each runs an example for some frames with no display, and saves the last.
PYGAME = """
import itertools, runpy, sys, pygame
frames = itertools.count()
def events():
    pygame.image.save(pygame.display.get_surface(), "last.png")
    return [pygame.event.Event(pygame.QUIT)] * (next(frames) == 5)
pygame.event.get = events
runpy.run_path(sys.argv[1])
"""
PANDA = """
import runpy, sys
from panda3d.core import load_prc_file_data
load_prc_file_data("", "window-type offscreen\\nload-display p3tinydisplay")
load_prc_file_data("", "audio-library-name null\\nwin-size 320 180")
from direct.showbase.ShowBase import ShowBase
def run(base):
    for key in ("space", "", "z", ""):
        base.messenger.send(key)
        base.task_mgr.step()
    base.win.save_screenshot("last.png")
ShowBase.run = run
runpy.run_path(sys.argv.pop(1))
"""


@pytest.mark.parametrize("seed", range(3))
def test_a_mirror_kept_by_changes_equals_the_world(seed):
    chance, app, mirror = random.Random(seed), App(GamePlugin()), {}
    world, tracker = app.world, ChangeTracker(app.world)
    world.spawn(Collider(Plane()))
    saved = [app.snapshot()]

    def looks(entity):
        return entity[Collider].parts, entity[Appearance].color if Appearance in entity else None

    for _ in range(150):
        bodies, move = list(world.query(RigidBody)), chance.randrange(8)
        if move < 2 or not bodies:
            for _ in range(chance.choice((1, 1, 20))):
                world.spawn(
                    Transform((chance.uniform(-50, 50), 1, 0)), RigidBody(), Collider(Box(1)), Appearance()
                )
        elif move == 2:
            chance.choice(bodies).despawn()
        elif move == 3:
            chance.choice(bodies)[Appearance].color = chance.choice(("red", "blue"))
        elif move == 4:
            chance.choice(bodies).add(Collider(Sphere(chance.uniform(0.2, 0.5))))
        elif move == 5:
            app.restore(chance.choice(saved))
        saved.append(app.snapshot())
        alpha = app.advance(chance.choice((0, 0.005, 0.05))).alpha
        changes = tracker.changes(alpha)
        for entity in changes.despawned:
            del mirror[entity]
        for entity in changes.spawned:
            assert entity not in mirror
            mirror[entity] = {"looks": looks(entity)}
        for entity, *pose in zip(changes.moved, changes.positions, changes.rotations, strict=True):
            mirror[entity]["pose"] = np.concatenate(pose)
        placed = world.query(Transform)
        assert set(mirror) == set(placed) and all(mirror[it]["looks"] == looks(it) for it in placed)
        assert np.allclose(
            [mirror[it]["pose"] for it in placed], np.hstack(placed[Transform].interpolated(alpha))
        )


def test_what_sleeps_is_not_reported():
    app = App(GamePlugin())
    app.world.spawn(Collider(Plane()))
    app.world.spawn(Transform((0, 0.5, 0)), RigidBody(), Collider(Box(1)))
    flyer, tracker = (
        app.world.spawn(RigidBody(kind="kinematic", velocity=(1, 0, 0))),
        ChangeTracker(app.world),
    )
    app.tick(120)
    assert len(tracker.changes(0.5).spawned) == 3
    app.tick()
    assert tracker.changes(0.5)[:3] == ([], [], [flyer])


@pytest.mark.parametrize(
    "shape", [Box((1, 2, 3)), Sphere(2), Capsule(1, 5), Cylinder(1, 3), Cone(2, 1), HULL]
)
def test_triangles_enclose_the_volume_and_the_outline_spans_the_bounds(shape):
    points, normals, triangles = tessellate(shape)
    a, b, c = points[triangles.T].astype(float)
    faces = np.cross(b - a, c - a)
    assert (faces * a).sum() / 6 == pytest.approx(shape.mass_properties().volume, rel=0.015)
    assert ((normals[triangles] * faces[:, None]).sum(axis=2) > 0).all()
    app = App(GamePlugin())
    app.world.spawn(Transform((5, 0, 0)), Collider(shape))
    ends = DebugOverlay("outlines").lines(app.world).points.reshape(-1, 3) - (5, 0, 0)
    assert np.array([ends.min(axis=0), ends.max(axis=0)]) == pytest.approx(shape.bounds, abs=0.02)


@pytest.mark.parametrize(("shape", "area"), [(Plane(), 4e6), (Heightfield(np.zeros((3, 4)), (2, 5)), 10)])
def test_ground_faces_up(shape, area):
    points, _, triangles = tessellate(shape)
    a, b, c = points[triangles.T]
    assert np.cross(b - a, c - a).sum(axis=0) / 2 == pytest.approx((0, area, 0))


@pytest.mark.parametrize(
    ("example", "library", "driver"),
    [("platformer", "pygame", PYGAME), ("in_panda3d", "panda3d", PANDA)],
    ids=["2d", "3d"],
)
def test_an_example_draws_its_level(example, library, driver, tmp_path, missing):
    if not importlib.util.find_spec(library):
        missing(f"needs {library}")
    quiet = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    subprocess.run(
        [sys.executable, "-c", driver, EXAMPLES / f"{example}.py"], cwd=tmp_path, env=quiet, check=True
    )
    with Image.open(tmp_path / "last.png") as picture:
        counts = sorted(count for count, _ in picture.getcolors(1 << 20))
    assert sum(count > 200 for count in counts) >= 4
