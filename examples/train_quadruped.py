"""Trains the quadruped to walk, with NumPy alone, and saves the walk as quadruped.replay.

The policy is linear in what the robot senses and in a clock. It is found by augmented random search (Mania,
Guy and Recht, 2018), on all cores. Give a number of rounds to train for more or less than the usual.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import gymnasium
import numpy as np

import polhode.game.training  # noqa: F401 - it registers the environments
from polhode.ecs import Transform

DIRECTIONS, BEST, NOISE, RATE = 16, 6, 0.06, 0.05
STRIDE = 20  # steps in a turn of the clock
SENSES = np.repeat([0, 2, 0, 0.3, 0.1, 0.5, 0.01], [1, 3, 1, 3, 3, 8, 8])  # scales them alike


@cache
def environment():
    return gymnasium.make("Polhode/Quadruped-v0").unwrapped


def walk(policy, seed, steps=150):
    env, total = environment(), 0.0
    seen, _ = env.reset(seed=seed)
    for step in range(steps):
        phase = 2 * np.pi * step / STRIDE
        seen, reward, fallen, _, _ = env.step(
            policy @ np.append(seen * SENSES, (1, np.sin(phase), np.cos(phase)))
        )
        total += reward
        if fallen:
            break
    return total


def train(rounds):
    rng, policy = np.random.default_rng(0), np.zeros((8, len(SENSES) + 3))
    with ProcessPoolExecutor() as pool:
        for done in range(rounds):
            tries = rng.normal(size=(DIRECTIONS, *policy.shape))
            policies = np.concatenate([policy + NOISE * tries, policy - NOISE * tries])
            returns = np.reshape(list(pool.map(walk, policies, [done] * len(policies), chunksize=4)), (2, -1))
            best = np.argsort(-returns.max(axis=0))[:BEST]
            gains = (returns[0] - returns[1])[best] / (BEST * returns[:, best].std())
            policy += RATE * np.tensordot(gains, tries[best], 1)
            print(f"round {done + 1}: mean return {returns.mean():.0f}", flush=True)
    return policy


if __name__ == "__main__":
    walk(train(int(sys.argv[1]) if len(sys.argv) > 1 else 60), seed=1000, steps=1000)
    world = environment().app.world
    print(f"it walked {world['torso'][Transform].position[0]:.1f} m in {world.time:.0f} s")
    environment().save_replay("quadruped.replay")
