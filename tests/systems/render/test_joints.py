"""Joints are drawn where they are, and as long as they are."""

import numpy as np
from pytest import approx
from scipy.spatial.transform import Rotation

from polhode.ecs import RigidBody, Transform
from polhode.geometry import Sphere
from polhode.systems import Collider, Joint
from polhode.systems.render import Appearance, DebugOverlay, View
from polhode.systems.render.scene.gathering import Scene
from polhode.systems.render.scene.joints import _ROD
from polhode.systems.render.scene.meshes import model_of


def tied(world, *extras, **keys):
    ball = world.spawn(Transform((3, 0, 0)), RigidBody(), Collider(Sphere(0.2)))
    world.spawn(Joint("distance", ball, anchor=(0, 0, 0), anchor_b=(3, 0, 0), **keys), *extras)


def segments(world):
    """The two ends of every tube that is drawn."""
    picture = Scene(world).picture(View((0, 2, 10)), 1.0, DebugOverlay())[0]
    return [
        (tube["position"] - arm, tube["position"] + arm)
        for batch in picture.solid
        if batch.model is model_of(_ROD)[0]
        for tube in batch.instances
        for arm in [Rotation.from_quat(tube["rotation"]).apply((0, tube["scale"][1], 0))]
    ]


def test_a_rod_runs_from_anchor_to_anchor(physics):
    _, world = physics()
    tied(world)
    assert np.array(segments(world)) == approx(np.array([[(0, 0, 0), (3, 0, 0)]]), abs=0.01)


def test_a_slack_rope_sags_to_about_its_length(physics):
    _, world = physics()
    tied(world, limits=(0, 4))
    ends = np.array(segments(world))
    assert np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1).sum() == approx(4, rel=0.03)
    assert ends[..., 1].min() < -1 and ends[..., 1].max() < 0.01


def test_an_invisible_joint_is_not_drawn(physics):
    _, world = physics()
    tied(world, Appearance(visible=False))
    assert not segments(world)
