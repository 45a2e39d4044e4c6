"""Levels as environments, against the libraries' own checkers, the cart-pole's equations, and replays."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pytest import approx

from polhode.ecs import RigidBody, Transform
from polhode.game import Replay
from polhode.game.training import Env, ParallelEnv
from polhode.levels import Level, LevelError

NAMES = sorted(name for name in gymnasium.registry if name.startswith("Polhode/"))
pytestmark = pytest.mark.filterwarnings("ignore:.*Box observation space")
BALLS = """
settings: {gravity: [0, 0, 0]}
entities:
  - {name: wall, transform: {position: [0, 0, -6]}, collider: {shape: box, size: [20, 2, 2]}}
  - name: ball
    transform: {rotation: [0, 90, 0]}
    rigid_body: {mass: 2}
    collider: {shape: sphere, radius: 0.5}
    constant_force: {}
    repeat: {count: 2, step: [3, 0, 0]}
training:
"""


def balls(training, make=Env, **options):
    return make(Level(BALLS + "  " + training), **options)


@pytest.mark.parametrize("name", NAMES)
def test_gymnasiums_checker_passes(name):
    check_env(gymnasium.make(name).unwrapped, skip_render_check=True)


def test_pettingzoos_checkers_pass_and_each_player_has_its_own_task():
    players = [
        {"act": [{"set": f"ball_{k}.constant_force.force.y"}], "reward": [{"of": f"ball_{k}.velocity.y"}]}
        for k in (0, 1)
    ]

    def make():
        return balls(str({"observe": ["ball_*.position"], "max_steps": 20, "players": players}), ParallelEnv)

    parallel_api_test(make(), 30)
    parallel_seed_test(make, 10)
    env = make()
    env.reset()
    assert env.step({"player_1": [1], "player_2": [-0.5]})[1] == approx(
        {"player_1": 1 / 120, "player_2": -1 / 240}
    )


def test_the_cart_pole_follows_its_equations():
    env = gymnasium.make("Polhode/CartPole-v0", overrides={"training.vary": []}).unwrapped
    env.reset()
    inertia = env.app.world["pole"][RigidBody].inertia[2, 2] + 5 * 0.3**2
    rates = np.linalg.solve([[15, -5 * 0.3], [-5 * 0.3, inertia]], [30, 0])
    seen, reward, ended, _, _ = env.step([0.1])
    assert seen[2:] == approx(rates / 25, rel=0.02) and reward == 1 and not ended
    assert any(env.step([1])[2] for _ in range(10))


@pytest.mark.parametrize("name", NAMES)
def test_a_copy_is_reset_alone_gives_its_own_bits_and_is_saved_as_a_replay(name, tmp_path):
    many, one = gymnasium.make_vec(name, 2), gymnasium.make(name).unwrapped
    actions = np.random.default_rng(0).uniform(-0.05, 0.05, (8, *many.action_space.shape))
    many.reset(seed=[5, 6])
    many.step(actions[0])
    many.reset(seed=[None, 7], options={"reset_mask": np.array([False, True])})
    one.reset(seed=7)
    for action in actions:
        assert np.array_equal(many.step(action)[0][1], one.step(action[1])[0])
    many.save_replay(1, tmp_path / "a.replay")
    verdict = Replay.read(tmp_path / "a.replay").verify()
    assert verdict and verdict.hash == one.app.hash()


def test_frames_rays_and_changes_are_as_declared():
    env = balls("""{
      observe: [{of: ball_1.position, from: ball_0, in: ball_0},
                {from: ball_0, rays: [[1, 0, 0], [0, 1, 0]], max_distance: 10}],
      act: [{set: ball_1.constant_force.force, scale: 4}], ticks_per_step: 60, max_steps: 2,
      action_cost: 0.5,
      reward: [{of: ball_1.position.length, from: ball_0, change: true, weight: 10}]}""")
    assert env.reset()[0] == approx([0, 0, 3, 0.5, 1])
    assert env.step([7, 0, 0])[1:4] == (approx(10 - 0.5), False, False)
    env.app.world["ball_1"].despawn()
    assert env.step([0, 0, 0])[3]


def test_functions_stand_in_for_the_section():
    def act(world, player, action):
        world["ball_0"][RigidBody].velocity = (0, 60 * action[0], 0)

    def height(world, player):
        return world["ball_0"][Transform].position[1]

    env = balls(
        "", observe=height, act=act, action_size=1, reward=height, end=lambda *given: height(*given) > 1.5
    )
    env.reset()
    assert [env.step([1])[1:3] for _ in range(2)] == [(approx(1), False), (approx(2), True)]


@pytest.mark.parametrize(
    ("training", "message"),
    [
        ("observe: [bal_0.position]", "did you mean 'ball_0'"),
        ("observe: [ball_0.rigid_body.mas]", "did you mean 'mass'"),
        ("observe: [ball_0.rigid_body.kind]", "not a number"),
        ("observe: [ball_0]", "ENTITY.COMPONENT.FIELD"),
        ("act: [{set: ball_0.up}]", "cannot be written"),
        ("act: [{scale: 2}]", "either `set` or `input`"),
        ("rewards: []", "did you mean 'reward'"),
    ],
)
def test_a_fault_is_placed_in_the_level(training, message):
    with pytest.raises(LevelError, match=message) as caught:
        balls(training)
    assert caught.value.problems[0].line == 12


def test_a_bad_action_is_refused():
    env = gymnasium.make("Polhode/CartPole-v0").unwrapped
    env.reset()
    with pytest.raises(ValueError, match="1 finite numbers"):
        env.step([np.nan])


def test_it_is_drawn(gl):
    env = gymnasium.make("Polhode/CartPole-v0", render_mode="rgb_array")
    env.reset()
    first = env.render()
    env.step([1])
    assert first.shape == (480, 640, 3) and (env.render() != first).any()
    env.close()
