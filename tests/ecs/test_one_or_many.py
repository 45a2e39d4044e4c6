"""One entity's fields go through kernels, and a query's through NumPy. They must give the same bits."""

import numpy as np
import pytest

from polhode.ecs import App, RigidBody, Transform
from polhode.systems import Joint, PhysicsPlugin


def new_world(seed):
    app, chance = App(PhysicsPlugin()), np.random.default_rng(seed)
    for k in range(12):
        body = RigidBody(
            kind=("dynamic", "dynamic", "kinematic", "static")[k % 4],
            inertia=chance.uniform(2, 3, 3),
            center_of_mass=chance.normal(size=3),
            lock=((), ("rx", "y"), ("rx", "rz"))[k % 3],
        )
        held = app.world.spawn(Transform(chance.normal(size=3), chance.normal(size=4)), body)
        app.world.spawn(Joint(("hinge", "ball")[k % 2], held, axis=chance.normal(size=3)))
        held[Transform].rotation = chance.normal(size=4)
    return app, app.world.query(RigidBody)


@pytest.mark.parametrize("seed", range(2))
def test_one_at_a_time_is_as_all_at_once(seed):
    (one, each), (many, together) = new_world(seed), new_world(seed)
    velocity, spin, impulse, point = np.random.default_rng(seed).normal(size=(4, 12, 3))
    bodies = together[RigidBody]
    bodies.velocity, bodies.angular_velocity = velocity, spin
    bodies.apply_impulse(impulse, at=point)
    for k, entity in enumerate(each):
        body = entity[RigidBody]
        body.velocity, body.angular_velocity = velocity[k], spin[k]
        body.apply_impulse(impulse[k], at=point[k])
    assert one.hash() == many.hash()
    for name in ("velocity", "angular_velocity", "world_center", "world_inertia"):
        assert np.array_equal([getattr(entity[RigidBody], name) for entity in each], getattr(bodies, name))
    joints = one.world.query(Joint)
    assert [entity[Joint].angle for entity in joints] == joints[Joint].angle.tolist()
