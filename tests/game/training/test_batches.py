"""Copies that share a world give the bits that each gives alone, through contacts, sleep and resets."""

import gymnasium
import numpy as np
import pytest

from polhode.game.training import Env, VectorEnv
from polhode.levels import Level

HEAP = """
entities:
  - name: box
    transform: {position: [0, 0.6, 0], rotation: [20, 30, 0]}
    rigid_body: {angular_damping: 0.1}
    collider: {shape: box, size: [0.9, 0.2, 0.5]}
    repeat: {count: [2, 3, 1], step: [1, 0.8, 0]}
  - {collider: {shape: box, size: [20, 1, 20]}, transform: {position: [0, -0.5, 0]}}
  - name: anvil
    transform: {position: [0.3, 4, 0]}
    rigid_body: {mass: 9000}
    collider: {shape: cylinder, radius: 0.4, height: 0.5}
  - name: ball
    transform: {position: [-4, 1, 0]}
    rigid_body: {velocity: [30, 0, 0]}
    collider: {shape: sphere, radius: 0.15}
    constant_force: {}
  - {joint: {kind: hinge, a: box_0, b: box_1, anchor: [0.5, 0.6, 0], axis: [0, 0, 1], limits: [-20, 20]}}
training:
  observe: ["*.position", "*.rotation", "*.velocity", {of: "box_*.position", from: ball, in: anvil}]
  act: [{set: ball.constant_force.force, scale: 200}]
  reward: [{of: ball.position.length, change: true}]
  end: [{of: ball.position.x, above: 2}]
  vary: [{set: "box_*.angular_velocity", by: 4}, {set: ball.velocity.z, by: 5}]
  ticks_per_step: 4
  max_steps: 25
"""


def compare(many, make, steps, watched):
    assert many.shares_a_world
    rng, alone, over, resets = np.random.default_rng(0), [make() for _ in watched], {}, 0
    seen = many.reset(seed=10)[0]
    for index, one in zip(watched, alone, strict=True):
        assert np.array_equal(seen[index], one.reset(seed=10 + index)[0])
    for _ in range(steps):
        actions = rng.uniform(-1, 1, many.action_space.shape)
        results = many.step(actions)[:4]
        for index, one in zip(watched, alone, strict=True):
            own = (one.reset()[0], 0, False, False) if over.get(index) else one.step(actions[index])[:4]
            assert all(np.array_equal(a[index], b) for a, b in zip(results, own, strict=True))
            over[index] = own[2] or own[3]
            resets += over[index]
    assert resets >= len(watched)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_heap(threads):
    compare(VectorEnv(Level(HEAP), 11 * threads, threads=threads), lambda: Env(Level(HEAP)), 60, (0, 5, 10))


@pytest.mark.parametrize("name", ["Polhode/CartPole-v0", "Polhode/Quadruped-v0"])
def test_a_bundled_robot(name):
    short = {"overrides": {"training.max_steps": 70}}
    compare(
        gymnasium.make_vec(name, 19, **short),
        lambda: gymnasium.make(name, **short).unwrapped,
        150,
        (0, 9, 18),
    )


@pytest.mark.parametrize(
    "change", [{"ball.collider.restitution": 0.5}, {"ball.wind": {}}, {"training.act": [{"input": "jump"}]}]
)
def test_what_belongs_to_a_whole_world_gets_separate_ones(change):
    assert not VectorEnv(Level(HEAP), 2, overrides=change).shares_a_world
