"""Steps a second of the bundled environments, beside MuJoCo on the same models and tick lengths, on one core.

It needs `pip install "gymnasium[mujoco]"`. Actions are random, and resets count.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import gymnasium
import mujoco
import numpy as np
from harness.page import table

import polhode.game.training  # noqa: F401 - it registers the environments

COPIES, SECONDS = 256, 1.5
_CART_POLE = """<option timestep="0.04"/><default><geom contype="0"/></default><worldbody><body>
<joint name="a" type="slide" axis="1 0 0" range="-1 1"/><geom type="box" size=".2 .1 .1" mass="10"/>
<body><joint axis="0 1 0"/><geom type="capsule" size=".05 .3" pos="0 0 .3"
mass="5"/></body></body></worldbody> <actuator><motor joint="a" gear="300"/></actuator>"""
_LEG = """<body pos="{x} {y} -.03"><joint name="h{k}"/><geom size=".035 .09" pos="0 0 -.1" mass=".8"/>
<body pos="0 0 -.2"><joint name="k{k}"/><geom size=".03 .09" pos="0 0 -.1" mass=".5"/></body></body>"""
_LEGS = "".join(_LEG.format(k=k, x=0.3 - 0.6 * (k // 2), y=0.19 - 0.38 * (k % 2)) for k in range(4))
_MOTORS = "".join(f'<motor joint="{joint}{k}" gear="25"/>' for k in range(4) for joint in "hk")
_QUADRUPED = f"""<option timestep="0.02" integrator="implicitfast"/>
<default><joint axis="0 1 0" stiffness="30" damping="1"/><geom type="capsule" conaffinity="0"/></default>
<worldbody><geom type="plane" size="9 9 1" conaffinity="1"/><body pos="0 0 .45"><freejoint/>
<geom type="box" size=".35 .15 .07" mass="7"/>{_LEGS}</body></worldbody><actuator>{_MOTORS}</actuator>"""
RIVALS = {"CartPole": ("InvertedPendulum-v5", _CART_POLE), "Quadruped": ("Ant-v5", _QUADRUPED)}


def rate(step: Callable[[np.ndarray], object], shape: Any, copies: int = 1) -> str:
    actions, steps = np.random.default_rng(0).uniform(-0.3, 0.3, (64, *shape)), 0
    step(actions[0])
    start = time.process_time()
    while (spent := time.process_time() - start) < SECONDS:
        for action in actions:
            step(action)
        steps += len(actions) * copies
    return f"{round(steps / spent, -2):,.0f}"


def one(name: str) -> str:
    env = gymnasium.make(name).unwrapped
    env.reset(seed=0)
    return rate(lambda action: any(env.step(action)[2:4]) and env.reset(), env.action_space.shape)


def batch(name: str) -> str:
    envs = gymnasium.make_vec(name, COPIES)
    envs.reset(seed=0)
    return rate(envs.step, envs.action_space.shape, COPIES)


def mujoco_worlds(xml: str) -> str:
    """Bare steps and observations, with no rewards or resets."""
    model = mujoco.MjModel.from_xml_string(f"<mujoco>{xml}</mujoco>")
    worlds, seen = [mujoco.MjData(model) for _ in range(COPIES)], np.zeros((COPIES, model.nq + model.nv))

    def step(actions: np.ndarray) -> None:
        for data, action, row in zip(worlds, actions, seen, strict=True):
            data.ctrl[:] = action
            mujoco.mj_step(model, data)
            row[: model.nq], row[model.nq :] = data.qpos, data.qvel

    return rate(step, (COPIES, model.nu), COPIES)


if __name__ == "__main__":
    heads = ["Steps a second", "One", "Gymnasium's own", f"{COPIES} copies", f"{COPIES} MuJoCo worlds"]
    rows = [
        [
            name,
            one(f"Polhode/{name}-v0"),
            f"{one(rival)} ({rival})",
            batch(f"Polhode/{name}-v0"),
            mujoco_worlds(xml),
        ]
        for name, (rival, xml) in RIVALS.items()
    ]
    print(table(heads, rows))
