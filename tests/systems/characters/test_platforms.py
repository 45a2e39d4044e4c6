import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.ecs import App, RigidBody, Transform
from polhode.geometry import Box
from polhode.systems import Collider, Part, PhysicsPlugin, Platform

TIMES = np.arange(1, 601) / 60


def positions(*components):
    app = App(PhysicsPlugin())
    entity, path = app.world.spawn(*components), []
    for _ in TIMES:
        app.tick()
        path.append(np.array(entity[Transform].position))
    return np.array(path)


@pytest.mark.parametrize(
    ("mode", "visits"),
    [("back_and_forth", [0, 1, 2, 1] * 3), ("loop", [0, 1, 2] * 4), ("once", [0, 1, 2])],
)
def test_it_keeps_its_timetable(mode, visits):
    points, speed, pause = np.array([(0, 0, 0), (3, 0, 0), (3, 4, 0)]), 3.7, 0.31
    stops = np.repeat(points[visits], 2, axis=0)
    legs = np.linalg.norm(np.diff(stops, axis=0), axis=1)
    clock = np.cumsum([0, *np.where(legs > 0, legs / speed, pause)])
    expected = np.transpose([np.interp(TIMES, clock, axis) for axis in stops.T])
    assert np.allclose(positions(Platform(points, speed=speed, pause=pause, mode=mode)), expected, atol=1e-9)


def test_it_eases_in_and_out():
    x = positions(Platform([(0, 0, 0), (4, 0, 0)], speed=2, acceleration=3))[:, 0]
    assert x.max() == pytest.approx(4, abs=1e-3) and x.min() > -1e-9
    assert np.argmax(x) / 60 == pytest.approx(4 / 2 + 2 / 3, abs=0.06)
    assert abs(np.diff(x) * 60).max() == pytest.approx(2)
    assert abs(np.diff(x, 2) * 3600).max() <= 2 * 3 + 1e-9  # it stops and starts back within one tick


def test_it_goes_to_a_target_pose_about_its_origin_and_stops():
    app, goal = App(PhysicsPlugin()), Rotation.from_rotvec((0, 0.6, 0.8))
    platform = Platform(target=(2, 0, 0), target_rotation=goal.as_quat(), speed=2, turn_speed=0.5)
    arm = app.world.spawn(platform, Collider(Part(Box(1), position=(3, 0, 0))))
    app.tick(30)
    assert np.allclose(arm[Transform].position, (1, 0, 0), atol=1e-6)
    assert np.allclose(arm[RigidBody].angular_velocity, (0, 0.3, 0.4))
    app.tick(120)
    assert np.allclose(arm[Transform].matrix, goal.as_matrix(), atol=1e-8)
    assert not arm[RigidBody].velocity.any() and not arm[RigidBody].angular_velocity.any()


def test_paths_without_length_and_bodies_of_another_kind():
    for path in ([], [(0, 0, 0)], [(0, 0, 0)] * 3):
        assert not positions(Platform(path)).any()
    with pytest.raises(ValueError, match="kinematic"):
        App(PhysicsPlugin()).world.spawn(Platform(), RigidBody())
