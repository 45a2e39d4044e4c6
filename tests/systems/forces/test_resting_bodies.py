"""Forces on bodies that touch others, and whom they wake."""

import numpy as np
import pytest

from polhode.ecs import App, RigidBody, StateDerivative, Transform
from polhode.geometry import Box, Hull, Mesh, Plane, Sphere
from polhode.systems import Attractor, Collider, ConstantForce, PhysicsPlugin, Water, Wind
from polhode.systems.state.bodies import ASLEEP
from polhode.systems.state.simulation import simulation_of

G = 9.81


def yard(friction=0.5):
    app = App(PhysicsPlugin())
    app.world.spawn(Collider(Plane(), friction=friction))
    return app


def stand(app, shape, x=0, y=0, z=0, body=None, **options):
    pose = Transform(position=(x, y + shape.bounds[1, 1], z))
    return app.world.spawn(pose, body or RigidBody(), Collider(shape, **options))


def sleeps(app, entity):
    return simulation_of(app.world).look().activity[entity.row] == ASLEEP


@pytest.mark.parametrize(
    "make",
    [
        lambda: Wind((0, 30, 0)),
        lambda: Wind((0, 30, 0), size=(4, 4, 4)),
        lambda: Water(size=(4, 4, 4)),
        lambda: Attractor(strength=-50),
    ],
)
def test_a_new_influence_lifts_a_sleeper_in_that_same_tick(make):
    app = yard()
    crate = stand(app, Box(1), density=10)
    app.tick(45)
    assert sleeps(app, crate)
    app.world.spawn(make())
    app.tick()
    assert crate[RigidBody].velocity[1] > 0.1


def test_a_region_wakes_only_where_it_was_and_is():
    app = yard()
    crates = [stand(app, Box(1), x) for x in (0, 10, 20)]
    fan = app.world.spawn(Wind((1, 0, 0), size=(4, 4, 4)))

    def woken():
        app.tick()
        awake = [not sleeps(app, crate) for crate in crates]
        app.tick(45)
        assert all(sleeps(app, crate) for crate in crates)
        return awake

    woken()
    fan[Wind].velocity = (2, 0, 0)
    assert woken() == [True, False, False]
    fan[Transform].position = (10, 0, 0)
    assert woken() == [True, True, False]
    fan.despawn()
    assert woken() == [False, True, False]


def test_a_moving_fan_wakes_what_it_reaches_also_after_a_restore():
    app = yard()
    carton = stand(app, Box(1), 6, density=5)
    app.world.spawn(RigidBody(kind="kinematic", velocity=(4, 0, 0)), Wind((0, 0, 20), size=(2, 4, 40)))
    app.tick(50)
    assert sleeps(app, carton)
    other = App(PhysicsPlugin())
    other.restore(app.snapshot())
    app.tick(60)
    other.tick(60)
    assert carton[Transform].position[2] > 0.5
    assert app.hash() == other.hash()


def test_a_changed_standing_force_wakes_its_body():
    app = App(PhysicsPlugin())
    app.world.settings.gravity = (0, 0, 0)
    cube = app.world.spawn(RigidBody(mass=1), Collider(Box(1)), ConstantForce())
    app.tick(45)
    assert sleeps(app, cube)
    cube[ConstantForce].force = (2, 0, 0)
    app.tick(60)
    assert cube[RigidBody].velocity == pytest.approx((2, 0, 0))


@pytest.mark.parametrize("seed", range(3))
def test_sleep_hides_nothing_that_gusts_would_move_and_heavy_crates_sleep_on(seed):
    def run(sleep):
        app = yard()
        app.world.settings.sleep = sleep
        app.world.spawn(Wind((6, 0, 0), gust=6, gust_period=6, seed=seed))
        heavy = [stand(app, Box(1), 0, y, density=300) for y in range(3)]
        light = [
            stand(app, Box(1), z=20, density=8),
            stand(app, Box((0.1, 2, 1)), z=40, density=900),
            stand(app, Sphere(0.5), z=60, density=30, rolling_friction=0.08),
        ]
        starts = [body[Transform].position.copy() for body in light]
        app.tick(90)
        for _ in range(72):
            app.tick(10)
            assert all(sleeps(app, crate) == sleep for crate in heavy)
        return [np.linalg.norm(b[Transform].position - start) for b, start in zip(light, starts, strict=True)]

    awake = run(False)
    assert max(awake) > 0.5
    assert run(True) == pytest.approx(awake, rel=0.1, abs=0.05)


@pytest.mark.parametrize(("share", "slides"), [(0.95, False), (1.05, True)])
def test_wind_slides_a_crate_just_when_it_beats_friction(share, slides):
    app = yard()
    app.world.spawn(Wind((np.sqrt(share * 0.5 * 5 * G / (0.6125 * 1.05 * 0.5)), 0, 0)))
    crate = stand(app, Box((1, 0.5, 1)), density=10)
    app.tick(120)
    assert (crate[Transform].position[0] > 0.05) == slides


@pytest.mark.parametrize("integrator", ["symplectic", "rk4"])
def test_damping_on_the_ground_keeps_weight_decay_and_terminal_speed(integrator):
    app = yard(friction=0)
    app.world.settings.integrator = integrator
    coasting = stand(app, Box(1), body=RigidBody(mass=1, velocity=(8, 0, 0), linear_damping=6))
    pushed = stand(app, Box(1), z=5, body=RigidBody(mass=1, linear_damping=6))
    pushed.add(ConstantForce((12, 0, 0)))
    app.tick(30)
    assert coasting[RigidBody].velocity[0] == pytest.approx(8 * np.exp(-3), rel=1e-4)
    app.tick(120)
    assert pushed[RigidBody].velocity[0] == pytest.approx(2, rel=1e-4)
    assert pushed[StateDerivative].force[1] == pytest.approx(-G, rel=1e-4)


def test_a_loaded_raft_displaces_the_weight_of_both():
    app = App(PhysicsPlugin())
    app.world.spawn(Transform(position=(0, -5, 0)), Water(size=(40, 10, 40)))
    raft = stand(app, Box((3, 0.5, 3)), density=50)
    stand(app, Box((1, 0.5, 1)), y=0.5, density=2000)
    app.tick(600)
    assert raft[Transform].position[1] == pytest.approx(0.25 - 1225 / 9000, abs=2e-3)


def test_a_mesh_that_becomes_dynamic_later_behaves_as_one_that_always_was():
    cube = Hull(np.indices((2, 2, 2)).reshape(3, -1).T)
    mesh = Mesh(
        np.vstack([cube.vertices, cube.vertices + 2]), np.vstack([cube.triangles, cube.triangles + 8])
    )
    ends = []
    for kind in ("dynamic", "static"):
        app = App(PhysicsPlugin())
        app.world.spawn(Wind((9, 0, 0)))
        app.world.spawn(
            Transform(position=(0, -0.3, 0)),
            Collider(Mesh(cube.vertices * (9, -1, 9), cube.triangles[:, ::-1])),
        )
        body = app.world.spawn(RigidBody(kind=kind), Collider(mesh, density=20))
        if kind == "static":
            app.tick()
            body[RigidBody].kind = "dynamic"
        app.tick(30)
        ends.append(body[Transform].position.copy())
    assert ends[1] == pytest.approx(ends[0], abs=1e-6)
