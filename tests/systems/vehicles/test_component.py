"""Describing a vehicle, reading it, drawing it and going back in its time."""

import numpy as np
import pytest

from polhode.ecs import InvalidValueError, RigidBody, Transform
from polhode.geometry import Box, Plane, quaternions
from polhode.systems import Collider, Engine, Gearbox, Tire, Vehicle, Wheel
from polhode.systems.render import DebugOverlay


@pytest.mark.parametrize("size", [(0.17, 0.05, 0.4), (1.7, 0.5, 4), (2.5, 1.2, 10)])
@pytest.mark.parametrize("integrator", ["symplectic", "rk4", "semi_implicit"])
def test_the_defaults_suit_any_chassis(physics, size, integrator):
    app, world = physics(integrator=integrator)
    world.spawn(Collider(Plane()))
    car = world.spawn(Transform((0, size[1] / 2 + size[2] / 10, 0)), Collider(Box(size)), Vehicle())
    app.tick(400)
    assert car[RigidBody].asleep
    assert car[Transform].position[1] == pytest.approx(size[1] / 2 + size[2] / 12, rel=0.005)
    car[Vehicle].throttle = 1
    app.tick(120)
    assert car[Vehicle].speed > min(size[2], 7) and abs(car[Transform].position[0]) < 0.01


def test_the_gears_go_up_in_turn_and_down_again(garage):
    app, car = garage(throttle=1)
    up = [app.tick(10) or car[Vehicle].gear for _ in range(120)]
    car[Vehicle].throttle, car[Vehicle].brake = 0, 0.3
    down = [app.tick(10) or car[Vehicle].gear for _ in range(60)]
    assert up == sorted(up) and down == sorted(down, reverse=True)
    assert set(up) == set(down) == {1, 2, 3, 4, 5}


def test_a_wheel_reports_where_it_is_and_how_far_it_has_rolled(garage, wheels):
    app, car = garage(wheels=wheels(tire=Tire(rolling_friction=0), drive=0), speed=0.3)
    app.tick()
    before = car[Vehicle].wheel_states[3]
    app.tick(60)
    after = car[Vehicle].wheel_states[3]
    assert after.position == pytest.approx(np.add(before.position, (0, 0, -0.3)), abs=1e-3)
    assert after.position[:2] == pytest.approx((0.8, 0.33), abs=1e-3)
    tops = [quaternions.rotate(wheel.rotation, (0, 1, 0)) for wheel in (before, after)]
    assert np.cross(*tops) == pytest.approx((-np.sin(0.3 / 0.33), 0, 0), abs=1e-3)


def test_a_locked_wheel_and_a_spinning_one_report_their_slip(garage):
    app, car = garage(speed=20, handbrake=1)
    app.tick(20)
    assert [round(wheel.slip_ratio, 1) for wheel in car[Vehicle].wheel_states] == [0, 0, -1, -1]
    for aid in (True, False):
        app, car = garage(ground={"friction": 0.02}, traction_control=aid, throttle=1)
        slip = car[Vehicle].wheel_states[0].slip_ratio
        assert slip == pytest.approx(0.1, rel=0.1) if aid else slip > 1


def test_a_restored_world_goes_on_alike_in_another_app(garage, physics):
    app, _ = garage(throttle=1, steer=0.3)
    snapshot, (other, _) = app.snapshot(), physics()
    app.tick(60)
    other.restore(snapshot)
    other.tick(60)
    assert other.hash() == app.hash()


def test_the_overlay_draws_rims_that_touch_the_ground(garage):
    app, _ = garage()
    points = DebugOverlay("wheels").lines(app.world).points
    assert points[..., 1].min() == pytest.approx(0, abs=0.005) and np.ptp(points[..., 0]) > 1.6


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Wheel((0, 0, 0), radius=0), "radius must be"),
        (lambda: Wheel((0, 0)), "position must be 3"),
        (lambda: Wheel((0, 0, 0), tire=1), "must be a Tire"),
        (lambda: Engine(idle_rpm=7000), "below max_rpm"),
        (lambda: Gearbox(ratios=[]), "one number or more"),
        (lambda: Gearbox(ratios=[1, 2]), "falling order"),
        (lambda: Vehicle(throttle=2), "throttle"),
    ],
)
def test_a_bad_part_is_refused(make, words):
    with pytest.raises(ValueError, match=words):
        make()


def test_it_needs_wheels_or_a_collider(physics):
    with pytest.raises(InvalidValueError, match="needs wheels"):
        physics()[1].spawn(Vehicle())
