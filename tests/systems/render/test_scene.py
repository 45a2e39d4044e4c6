"""Everything about drawing that needs no OpenGL."""

import math
import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from polhode.ecs import App, InvalidValueError, RigidBody, Transform
from polhode.geometry import Box, Capsule, Cone, Cylinder, Hull, Mesh, Plane, Sphere
from polhode.systems import Collider, ConstantForce, PhysicsPlugin, Wind
from polhode.systems.render import Annotation, Appearance, Camera, DebugOverlay, OrbitCamera, View
from polhode.systems.render.scene.gathering import Scene
from polhode.systems.render.scene.meshes import model_of
from polhode.systems.render.scene.spin import polhode

HULL = Hull(np.random.default_rng(3).normal(size=(30, 3)))
VIEW = View((0, 2, 10))


def in_space():
    app = App(PhysicsPlugin())
    app.world.settings.gravity = (0, 0, 0)
    return app, app.world


def picture_of(scene):
    return scene.picture(VIEW, 1.0, DebugOverlay())[0]


def test_lines_and_appearance_need_no_drawing_library():
    program = """
import sys
sys.modules.update(pygame=None, OpenGL=None, pyrr=None)
from polhode.game import load_app
from polhode.game.cli import main
from polhode.systems.render import DebugOverlay
assert len(DebugOverlay(*DebugOverlay.LAYERS).lines(load_app("yard").world).points)
sys.exit(main(["play", "yard"]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    assert "needs pygame" in done.stderr and "[play]" in done.stderr


@pytest.mark.parametrize(
    "shape",
    [
        Box((1, 2, 3)),
        Sphere(2),
        Capsule(1, 5),
        Cylinder(1, 3),
        Cone(2, 3),
        HULL,
        Mesh(HULL.vertices, HULL.triangles),
    ],
    ids=lambda shape: type(shape).__name__,
)
def test_a_model_has_its_shapes_volume_and_faces_outward(shape):
    model, (*scale, stretch) = model_of(shape)
    points = model.vertices[:, :3] * scale + np.outer(model.vertices[:, 3], (0, stretch, 0))
    a, b, c = points[model.triangles.reshape(-1, 3).T]
    assert (a * np.cross(b, c)).sum() / 6 == pytest.approx(shape.mass_properties().volume, rel=0.015)
    assert np.allclose([points.min(axis=0), points.max(axis=0)], shape.bounds, atol=1e-6)
    normals = model.vertices[model.triangles.reshape(-1, 3)[:, 0], 4:] / scale
    assert ((np.cross(b - a, c - a) * normals).sum(axis=1) >= 0).all()  # a ball's waist has no area


@pytest.mark.parametrize("seed", range(6))
def test_the_polhode_is_the_path_that_eulers_equations_give(seed):
    random = np.random.default_rng(seed)
    moments, spin = np.sort(random.uniform(1, 2, 3)), random.normal(size=3)
    if seed == 0:
        moments[1] = moments[0]
    solved = solve_ivp(
        lambda _, w: np.cross(moments * w, w) / moments,
        (0, 300),
        spin,
        t_eval=np.linspace(0, 300, 3000),
        rtol=1e-8,
    ).y.T
    drawn = polhode(moments, spin)
    gaps = np.linalg.norm(solved[:, None] - drawn, axis=2)
    longest_step = np.linalg.norm(np.diff(drawn, axis=0), axis=1).max()
    assert gaps.min(axis=1).max() < 0.6 * longest_step
    assert gaps.min(axis=0).max() < longest_step


def test_arrows_point_along_l_and_omega_from_the_centre_of_mass():
    app, world = in_space()
    body = world.spawn(
        Transform(position=(1, 2, 3)),
        RigidBody(angular_velocity=(1, 2, 3), center_of_mass=(0.1, 0, 0)),
        Collider(Box((1, 2, 3))),
        ConstantForce(force=(0, 0, 9000), torque=(9000, 0, 0)),
    )
    app.tick(5)
    state = body[RigidBody]
    wanted = {"spin": state.angular_velocity, "momentum": state.angular_momentum}
    for layer, vector in (wanted | {"forces": (0, 0, 1), "torques": (1, 0, 0)}).items():
        start, tip = DebugOverlay(layer).lines(world).points[0]
        assert np.allclose(start, state.world_center, atol=1e-5)
        assert np.allclose(
            (tip - start) / np.linalg.norm(tip - start), vector / np.linalg.norm(vector), atol=1e-5
        )
    body.add(Annotation(spin=True, polhode=True))
    drawn = DebugOverlay().lines(world)
    (tip,) = drawn.points[(drawn.points[:, 0] == drawn.points[:, 1]).all(axis=1), 0]
    assert np.linalg.norm(np.cross(tip - state.world_center, state.angular_velocity)) < 1e-4


def test_a_trail_is_as_long_as_asked_and_rewinds():
    app, world = in_space()
    world.spawn(RigidBody(velocity=(2, 0, 0)), Annotation(trail=1))
    overlay = DebugOverlay()
    for tick in range(180):
        if tick == 150:
            saved = app.snapshot()
        app.tick()
        overlay.watch(world)
    x = overlay.lines(world).points[..., 0]
    assert (x.min(), x.max()) == pytest.approx((4, 6), abs=0.08)
    app.restore(saved)
    assert overlay.lines(world).points[..., 0].max() == pytest.approx(5)


def test_bad_values_are_refused_where_they_are_given():
    with pytest.raises(InvalidValueError, match=r"Appearance\.color.*did you mean 'coral'"):
        Appearance(color="corral")
    _, world = in_space()
    entity = world.spawn(Appearance(color="#f80"), name="lamp")
    with pytest.raises(InvalidValueError, match="lamp"):
        entity[Appearance].colors = ("teal", "#12345")
    with pytest.raises(ValueError, match="no layer 'force'"):
        DebugOverlay("force")
    with pytest.raises(ValueError, match="different"):
        View((0, 0, 0))


def test_batches_follow_spawns_edits_and_restores_and_are_otherwise_kept():
    app, world = in_space()
    boxes = [
        world.spawn(Transform(position=(2 * i, 0, 0)), RigidBody(), Collider(Box(1 + i / 10)))
        for i in range(4)
    ]
    scene, saved = Scene(world), app.snapshot()
    (batch,) = picture_of(scene).solid
    app.tick()
    assert picture_of(scene).solid[0] is batch

    boxes[0].despawn()
    boxes[1].add(Appearance(visible=False))
    boxes[2].add(Appearance(color="#ff0000", opacity=0.5))
    picture = picture_of(scene)
    assert picture.solid[0].instances["scale"][:, 0] == pytest.approx([0.65])
    assert picture.clear[0].instances["color"].tolist() == [[1, 0, 0]]
    app.restore(saved)
    assert np.array_equal(picture_of(scene).solid[0].instances, batch.instances)


def test_wind_streaks_lie_along_the_wind_and_only_near_its_box():
    _, world = in_space()
    world.spawn(Transform(position=(20, 0, 0)), Wind(velocity=(0, 0, 6), size=(4, 4, 4)))
    streaks = picture_of(Scene(world)).lines
    along = streaks.points[:, 0] - streaks.points[:, 1]
    assert len(along) and (along[:, 2] > 5 * np.abs(along[:, :2]).max(axis=1)).all()
    assert np.abs(streaks.points - (20, 0, 0)).max() < 4


@pytest.mark.parametrize("eye", [(3, 4, 5), (0, 9, 0)])
def test_a_pixels_ray_projects_back_to_it(eye):
    view, size = View(eye, fov=1.0), (300, 200)
    assert view.project(eye + 7 * view.ray((40, 150), size), size)[:2] == pytest.approx((40, 150))
    assert view.ray((150, 0), size) @ view.ray((150, 200), size) == pytest.approx(math.cos(1.0))


def test_with_no_camera_all_that_moves_is_in_view():
    _, world = in_space()
    places = np.random.default_rng(1).normal(size=(20, 3)) * (40, 5, 10) + (500, 30, 0)
    for place in places:
        world.spawn(Transform(position=place), RigidBody(), Collider(Sphere(1)))
    world.spawn(Collider(Plane()))
    view = OrbitCamera(world).view(world)
    pixels = np.array([view.project(place, (160, 90)) for place in places])
    assert (pixels > 0).all() and (pixels[:, :2] < (160, 90)).all()
    assert np.ptp(pixels[:, 0]) > 50


def test_the_camera_follows_and_keeps_on_this_side_of_walls_but_not_of_loose_bodies():
    app, world = in_space()
    ball = world.spawn(Transform(position=(0, 1, 0)), RigidBody(), Collider(Sphere(0.5)))
    world.spawn(Camera(follow=ball, distance=10, pitch=0))
    world.spawn(Transform(position=(0, 1, 2)), RigidBody(), Collider(Box(1)))
    world.spawn(Collider(Plane()))
    camera, before = OrbitCamera(world), app.hash()
    assert camera.view(world).eye == pytest.approx((0, 1, 10))
    assert app.hash() == before

    wall = world.spawn(Transform(position=(0, 1, 5)), Collider(Box((20, 20, 0.2))))
    assert 4 < camera.view(world, 0.01).eye[2] < 4.9
    wall.despawn()
    assert 4 < camera.view(world, 0.01).eye[2] < 5.5  # it eases back out
    camera.orbit(0, -1)
    assert camera.view(world).eye[1] > 0

    ball[Transform].position = (30, 1, 0)
    assert camera.view(world).target == pytest.approx((30, 1, 0))
    ball.despawn()
    assert camera.view(world).target == pytest.approx((30, 1, 0))


def test_contacts_are_drawn_at_a_resting_boxs_corners_and_sleep_at_its_centre():
    app = App(PhysicsPlugin())
    app.world.spawn(Collider(Plane()))
    box = app.world.spawn(Transform(position=(3, 0.5, 0)), RigidBody(), Collider(Box((2, 1, 4))))
    contacts, sleep = DebugOverlay("contacts"), DebugOverlay("sleep")
    app.tick(5)
    assert not len(sleep.lines(app.world).points)
    app.tick(90)
    assert sleep.lines(app.world).points[0, 0] == pytest.approx((3, 0.5, 0), abs=0.01)
    feet, tips = contacts.lines(app.world).points[4:].transpose(1, 0, 2)
    assert sorted(feet.round(1).tolist()) == [[2, 0, -2], [2, 0, 2], [4, 0, -2], [4, 0, 2]]
    assert np.allclose((tips - feet)[:, ::2], 0, atol=1e-4) and (tips[:, 1] > 0.1).all()
    box.despawn()
    assert not len(contacts.lines(app.world).points)
