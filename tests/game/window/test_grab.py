import numpy as np
import pytest

from polhode.ecs import App, RigidBody, Transform
from polhode.game import Briefing, Controls, GamePlugin
from polhode.game.gameplay.grab import hold, let_go
from polhode.geometry import Box
from polhode.systems import Collider

CORNER = (0.5, 0.1, 0.25)


def scene(**body):
    app = App(GamePlugin())
    return app, Controls.of(app), app.world.spawn(RigidBody(**body), Collider(Box((1, 0.2, 0.5))))


@pytest.mark.parametrize(("mass", "rate"), [(0.01, 60), (5000, 60), (3, 20), (3, 120)])
def test_a_held_corner_comes_to_the_hand_and_the_body_hangs_below_it(mass, rate):
    app, controls, box = scene(mass=mass)
    app.world.settings.tick_rate = rate
    hold(controls, box, CORNER, (3, 2, -1))
    app.tick(4 * rate)
    assert box[Transform].to_world(CORNER) == pytest.approx((3, 2, -1), abs=0.025)
    assert box[RigidBody].world_center == pytest.approx((3, 2 - np.linalg.norm(CORNER), -1), abs=0.03)


def test_a_body_that_is_let_go_keeps_the_hands_speed():
    app, controls, box = scene()
    for tick in range(40):
        hold(controls, box, (0, 0, 0), (8 * tick / 60, 0, 0))
        app.tick()
    let_go(controls)
    app.tick(30)
    assert box[RigidBody].velocity[0] == pytest.approx(8, rel=0.02)
    assert box[RigidBody].velocity[1] < -4


@pytest.mark.parametrize("case", ["forbidden", "gone", "nonsense", "far"])
def test_a_grab_that_cannot_be_does_nothing(case):
    app, controls, box = scene(gravity_scale=0)
    hold(controls, box, CORNER, (1e300 if case == "far" else 3, 0, 0))
    if case == "forbidden":
        app.world.spawn(Briefing(grab=False))
    elif case == "gone":
        box.despawn()
        box = app.world.spawn(RigidBody(gravity_scale=0))
    elif case == "nonsense":
        controls.set("grab", 12345.6)
    app.tick(3)
    assert not box[RigidBody].velocity.any()
