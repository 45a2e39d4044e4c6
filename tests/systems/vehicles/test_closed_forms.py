"""A car against the textbook."""

import math

import numpy as np
import pytest

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Box, Plane, quaternions
from polhode.systems import Collider, Engine, Gearbox, Tire, Vehicle

G, MASS, WHEELBASE, TRACK, RADIUS = 9.81, 1200, 2.6, 1.6, 0.33
FREE = Tire(rolling_friction=0)


def each(car, name):
    return np.array([getattr(wheel, name) for wheel in car[Vehicle].wheel_states])


def speed_of(car):
    return float(np.linalg.norm(car[RigidBody].velocity))


def hold_speed(car, speed):
    car[Vehicle].throttle = float(np.clip(speed - speed_of(car), 0, 1))


@pytest.mark.parametrize(("stiffness", "rate"), [(20e3, 60), (45e3, 30), (2e6, 60), (30e3, 240)])
def test_it_sags_by_its_weight_over_its_stiffness(garage, wheels, stiffness, rate):
    _, car = garage(wheels=wheels(stiffness=stiffness), settings={"tick_rate": rate}, at=(0, 0.68, 0))
    sag = 0.35 + RADIUS - car[Transform].position[1]
    assert sag == pytest.approx(MASS * G / 4 / stiffness, rel=0.005)
    assert each(car, "compression") == pytest.approx(sag, rel=0.005)
    assert car[RigidBody].asleep


def test_the_axles_share_the_weight_by_the_lever_rule_and_cargo_adds_its_own(garage, wheels):
    app, car = garage(wheels=wheels(stiffness=60e3), body={"center_of_mass": (0, 0, -0.3)}, brake=1)
    assert each(car, "load")[:2].sum() == pytest.approx(MASS * G * 1.6 / WHEELBASE, rel=0.005)
    app.world.spawn(Transform((0, 1.15, 0)), RigidBody(mass=600), Collider(Box((1, 0.5, 1))))
    app.tick(300)
    assert each(car, "compression").mean() == pytest.approx((MASS + 600) * G / 4 / 60e3, rel=0.005)


def test_it_bounces_at_its_springs_frequency_and_keeps_its_energy_with_no_dampers(garage, wheels):
    app, car = garage(ground=False, wheels=wheels(stiffness=30e3, damping=0), at=(0, 0.63, 0))
    app.world.spawn(Collider(Plane()))
    heights = []
    for _ in range(600):
        app.tick()
        heights.append(car[Transform].position[1] - (0.68 - MASS * G / 120e3))
    crossings = np.flatnonzero(np.diff(np.sign(heights)))
    assert 2 * np.diff(crossings).mean() / 60 == pytest.approx(
        2 * math.pi * math.sqrt(MASS / 120e3), rel=0.01
    )
    assert max(heights[-60:]) == pytest.approx(max(heights[:60]), rel=0.02)


@pytest.mark.parametrize("anti_lock", [True, False])
@pytest.mark.parametrize(("friction", "speed"), [(0.5, 30), (0.5, 12), (0.03, 15), (0.9, 40)])
def test_it_stops_in_the_distance_that_its_grip_gives(garage, anti_lock, friction, speed):
    app, car = garage(ground={"friction": friction}, speed=speed, anti_lock=anti_lock)
    start, car[Vehicle].brake = car[Transform].position.copy(), 1
    grip = math.sqrt(2 * friction) * (1 if anti_lock else 0.8)
    app.tick(round(60 * speed / (grip * G)) + 120)
    moved = start - car[Transform].position
    assert moved[2] == pytest.approx(speed**2 / (2 * grip * G), rel=0.02)
    assert abs(moved[0]) < 0.02 and speed_of(car) < 0.01


@pytest.mark.parametrize("friction", [0.5, 0.08])
def test_its_cornering_limit_is_its_grip(garage, friction):
    app, car = garage(ground={"friction": friction}, speed=25)
    sideways = []
    for tick in range(900):
        car[Vehicle].steer, before = 0.2 * tick / 900, car[RigidBody].velocity.copy()
        app.tick()
        sideways.append(np.cross(car[RigidBody].velocity, before)[1] * 60 / speed_of(car))
        if tick < 200:
            hold_speed(car, 25)
    most = np.convolve(sideways, np.ones(30) / 30, "valid").max()
    assert most == pytest.approx(math.sqrt(2 * friction) * G, rel=0.03)


@pytest.mark.parametrize("steer", [1, -0.4])
def test_its_slow_turning_circle_is_ackermanns(garage, wheels, steer):
    app, car = garage(wheels=wheels(), steer=steer)
    path = []
    for _ in range(900):
        hold_speed(car, 1.5)
        app.tick()
        path.append(car[Transform].to_world((0, 0, WHEELBASE / 2))[::2])
    path = np.array(path[200:])
    x, z, c = np.linalg.lstsq(np.c_[2 * path, np.ones(len(path))], (path**2).sum(axis=1), rcond=None)[0]
    radius = WHEELBASE / math.tan(math.radians(30) * steer)
    assert math.copysign(math.sqrt(c + x * x + z * z), x) == pytest.approx(radius, rel=0.01)
    assert each(car, "steer")[:2] == pytest.approx(np.arctan(WHEELBASE / (radius + np.array([0.8, -0.8]))))


def test_braking_moves_load_forward(garage, wheels):
    app, car = garage(
        wheels=wheels(stiffness=1e5, inertia=0.01),
        speed=40,
        brake=0.2,
        gearbox=Gearbox(automatic=False),
        gear=0,
    )
    app.tick(120)
    before = speed_of(car)
    app.tick()
    slowing, load = (before - speed_of(car)) * 60, each(car, "load")
    assert slowing == pytest.approx((0.2 * 2.5 + 0.015) * G, rel=0.01)
    assert load[:2].sum() - MASS * G / 2 == pytest.approx(
        MASS * slowing * car[Transform].position[1] / WHEELBASE, rel=0.02
    )


def test_cornering_moves_load_outward_and_the_anti_roll_bars_share_it(garage, wheels):
    parts = wheels(stiffness=1e5, front={"anti_roll": 1.0}, rear={"anti_roll": 0.0})
    app, car = garage(wheels=parts, speed=15, steer=0.1)
    for _ in range(300):
        hold_speed(car, 15)
        app.tick()
    sideways, load = -car[RigidBody].angular_velocity[1] * speed_of(car), each(car, "load")
    front, rear = (load[0] - load[1]) / 2, (load[2] - load[3]) / 2
    assert front + rear == pytest.approx(MASS * sideways * car[Transform].position[1] / TRACK, rel=0.02)
    assert front / rear == pytest.approx(3, rel=0.02)  # roll stiffness goes as k + 2 k_bar


@pytest.mark.parametrize("heading", [0, 50, 90, 180])
@pytest.mark.parametrize("held", ["brake", "handbrake"])
def test_it_does_not_creep_on_a_slope(garage, heading, held):
    app, car = garage(ground=False, settings={"sleep": False}, **{held: 1})
    slope = quaternions.from_axis_angle((1, 0, 0), math.radians(20))
    app.world.spawn(Transform(rotation=slope), Collider(Plane()))
    car[Transform].rotation = quaternions.multiply(
        slope, quaternions.from_axis_angle((0, 1, 0), math.radians(heading))
    )
    app.tick(360)
    start = car[Transform].position.copy()
    app.tick(3600)
    assert np.linalg.norm(car[Transform].position - start) < 1e-4


def test_it_accelerates_by_its_torque_through_its_gears_up_to_the_limiter(garage, wheels):
    engine, gearbox = Engine(max_torque=200, torque_curve=[1], inertia=0.2), Gearbox(automatic=False)
    app, car = garage(wheels=wheels(tire=FREE, inertia=1.0), speed=8, engine=engine, gearbox=gearbox, gear=2)
    car[Vehicle].throttle, ratio = 1, 2.1 * 3.9
    app.tick(60)
    before = speed_of(car)
    app.tick(60)
    inertia = (4 * 1.0 + 0.2 * ratio**2) / RADIUS**2
    assert speed_of(car) - before == pytest.approx(200 * ratio / RADIUS / (MASS + inertia), rel=0.01)
    app.tick(400)
    assert car[Vehicle].rpm == pytest.approx(6500, rel=1e-3)
    assert car[Vehicle].speed == pytest.approx(6500 * math.pi / 30 / ratio * RADIUS, rel=1e-3)


@pytest.mark.parametrize("lock", [0, 0.3, 0.8])
def test_a_differential_passes_its_share_to_the_wheel_that_grips(garage, wheels, lock):
    parts = wheels(front={"drive": 0}, tire=FREE)
    engine = Engine(max_torque=40, torque_curve=[1], inertia=0, max_rpm=1e6)
    app, car = garage(ground=False, wheels=parts, engine=engine, axle_lock=lock, traction_control=False)
    for x, friction in ((-50, 0), (50, 1)):
        app.world.spawn(Transform((x, -1, 0)), Collider(Box((100, 2, 100)), friction=friction))
    app.tick(120)
    car[Vehicle].throttle = 1
    app.tick(60)
    left, right = -each(car, "force")[2:, 2]
    assert abs(left) < 1e-6
    assert right == pytest.approx(40 * 3.3 * 3.9 / RADIUS * (1 + lock) / 2, rel=0.03)
