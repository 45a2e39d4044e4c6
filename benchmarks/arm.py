"""A seven-link arm under scripted torques, against MuJoCo's RK4 at a small step.

It needs `pip install mujoco`.

The exit status is 1 if any joint of any arm strays by more than 0.5° in 2 s.
"""

from __future__ import annotations

import sys

import mujoco
import numpy as np

from polhode.ecs import App, RigidBody, Transform
from polhode.geometry import Box
from polhode.systems import Collider, Joint, PhysicsPlugin

LINKS, TICKS, MAX_DEGREES = 7, 120, 0.5
_ACCELERATION = 5.0  # rad/s² that a joint's torque would give it at first. Far more makes the arm chaotic
_FINE_STEPS = 100  # of MuJoCo's in a tick


def _words(numbers: np.ndarray) -> str:
    return " ".join(map(str, numbers))


def worst_error(seed: int) -> tuple[float, float]:
    """In degrees, and how far a joint turned at most. The arm hangs down, and its axes are skew."""
    rng = np.random.default_rng(seed)
    lengths, masses = rng.uniform(0.15, 0.4, LINKS), np.sort(rng.uniform(0.5, 6, LINKS))[::-1]
    axes, tops = rng.normal(size=(LINKS, 3)), lengths - np.cumsum(lengths)
    sizes = np.column_stack([np.full(LINKS, 0.12), lengths, np.full(LINKS, 0.08)])
    app, last, xml = App(PhysicsPlugin()), None, ""
    for k in range(LINKS):
        middle = Transform((0, tops[k] - lengths[k] / 2, 0))
        link = app.world.spawn(middle, RigidBody(mass=masses[k]), Collider(Box(sizes[k]), collides_with=()))
        app.world.spawn(Joint("hinge", link, last, anchor=(0, tops[k], 0), axis=axes[k]))
        last = link
        xml += f'<body pos="0 {-lengths[k - 1] if k else 0} 0"><joint axis="{_words(axes[k])}"/>'
        xml += (
            f'<geom type="box" size="{_words(sizes[k] / 2)}" pos="0 {-lengths[k] / 2} 0" mass="{masses[k]}"/>'
        )
    options = f'<option timestep="{1 / 60 / _FINE_STEPS}" integrator="RK4" gravity="0 -9.81 0">'
    world = f"<worldbody>{xml}{'</body>' * LINKS}</worldbody>"
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco>{options}<flag contact="disable"/></option>{world}</mujoco>'
    )
    data, joints = mujoco.MjData(model), app.world.query(Joint)[Joint]
    amplitudes = _ACCELERATION / model.dof_invweight0
    rates, worst, farthest = rng.uniform(2, 6, LINKS), 0.0, 0.0
    for tick in range(TICKS):
        joints.effort = data.qfrc_applied[:] = amplitudes * np.sin(rates * tick / 60)
        app.tick()
        mujoco.mj_step(model, data, _FINE_STEPS)
        worst, farthest = (
            max(worst, abs(joints.position - data.qpos).max()),
            max(farthest, abs(data.qpos).max()),
        )
    return np.degrees(worst), np.degrees(farthest)


if __name__ == "__main__":
    errors = [worst_error(seed) for seed in range(8)]
    for seed, (error, farthest) in enumerate(errors):
        print(f"seed {seed}: off by {error:.3f}° in turns of up to {farthest:.0f}°")
    sys.exit(int(max(errors)[0] > MAX_DEGREES))
