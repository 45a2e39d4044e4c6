"""Trains the quadruped to walk, with NumPy alone, and saves the walk as quadruped.replay.

The policy is linear in what the robot senses and in a clock. It is found by augmented random search (Mania,
Guy and Recht, 2018), with one copy of the robot for each trial. Give a number of rounds to train for more or
less.
"""

import sys

import gymnasium
import numpy as np

import polhode.game.training  # noqa: F401 - it registers the environments

DIRECTIONS, BEST, NOISE, RATE = 64, 16, 0.08, 0.08
STRIDE = 20  # steps in a turn of the clock
SENSES = np.repeat([0, 2, 0, 0.3, 0.1, 0.5, 0.01], [1, 3, 1, 3, 3, 8, 8])  # scales them alike


def walk(envs, policies, seed, steps):
    """Each copy's return, and its distance along x, until it falls."""
    seen, _ = envs.reset(seed=[seed] * len(policies))
    returns, distances, standing = (
        np.zeros(len(policies)),
        np.zeros(len(policies)),
        np.ones(len(policies), bool),
    )
    for step in range(steps):
        phase = 2 * np.pi * step / STRIDE
        clock = np.tile((0.5, 2 * np.sin(phase), 2 * np.cos(phase)), (len(policies), 1))
        seen, rewards, fallen, _, _ = envs.step(
            np.einsum("nij,nj->ni", policies, np.hstack([seen * SENSES, clock]))
        )
        returns += rewards * standing
        distances += seen[:, 5] * standing / envs.metadata["render_fps"]
        standing &= ~fallen
    return returns, distances


def train(rounds):
    rng, policy = np.random.default_rng(0), np.zeros((8, len(SENSES) + 3))
    envs = gymnasium.make_vec("Polhode/Quadruped-v0", 2 * DIRECTIONS, threads=2)
    for done in range(rounds):
        decay = 1 - done / rounds  # smaller steps and longer trials make the gait steady at the end
        tries = rng.normal(size=(DIRECTIONS, *policy.shape))
        policies = policy + NOISE * (0.4 + 0.6 * decay) * np.concatenate([tries, -tries])
        returns = walk(envs, policies, done, round(400 - 300 * decay))[0].reshape(2, -1)
        best = np.argsort(-returns.max(axis=0))[:BEST]
        weights = (returns[0] - returns[1])[best] / (BEST * returns[:, best].std())
        policy += RATE * decay * np.tensordot(weights, tries[best], 1)
        print(f"round {done + 1}: mean return {returns.mean():.0f}", flush=True)
    return policy


if __name__ == "__main__":
    policy = train(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
    robot = gymnasium.make_vec("Polhode/Quadruped-v0", 1)
    print(f"it walked {walk(robot, policy[None], 1000, 1000)[1][0]:.1f} m in 20 s")
    robot.save_replay(0, "quadruped.replay")
