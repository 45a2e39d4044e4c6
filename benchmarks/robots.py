"""Loads every URDF in PyBullet's data package and lets it stand, and checks the Panda arm's gravity torques.

It needs `pip install pybullet`. The exit status is 1 if fewer than 85 stand, or a torque is off by over 1%.
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import pybullet
import pybullet_data

from polhode.ecs import RigidBody
from polhode.game import load_app
from polhode.levels import Level, LevelError
from polhode.systems import Joint

DATA = Path(pybullet_data.getDataPath())
_BLOWN_UP = 30.0  # m/s


def trouble(path: Path) -> str | None:
    try:
        app = load_app(path)
    except LevelError as error:
        return error.problems[0].message.replace(f"{DATA}/", "")
    bodies = app.world.query(RigidBody)[RigidBody]
    for _ in range(30):
        app.tick(10)
        if (speed := np.abs(bodies.velocity).max(initial=0)) > _BLOWN_UP:
            return f"it moves at {speed:.3g} m/s"
    return None


def panda_error(seed: int) -> float:
    """The largest error of the torques that hold a random pose, as a share of the largest torque."""
    path, angles = DATA / "franka_panda" / "panda.urdf", np.random.default_rng(seed).uniform(-1, 1, 7)
    angles[3], angles[5] = angles[3] - 1.5, angles[5] + 1.5
    robot = pybullet.loadURDF(str(path), useFixedBase=True, flags=pybullet.URDF_USE_INERTIA_FROM_FILE)
    expected = np.array(pybullet.calculateInverseDynamics(robot, [*angles, 0, 0], [0] * 9, [0] * 9)[:7])
    positions = {f"panda_joint{k + 1}": angle for k, angle in enumerate(np.degrees(angles).tolist())}
    file = {"path": path.name, "fixed": True, "hold": True, "positions": positions}
    app = load_app(Level(f"entities: [{{name: arm, file: {file}}}]", folder=path.parent))
    app.tick()
    joints = [app.world[f"arm_{name}"][Joint] for name in positions]
    return np.abs([joint.torque @ joint.axis for joint in joints] - expected).max() / np.abs(expected).max()


if __name__ == "__main__":
    paths, standing = sorted(DATA.rglob("*.urdf")), 0
    paths = [path for path in paths if "random_urdfs" not in path.parts]
    for path in paths:
        if reason := trouble(path):
            print(f"{path.relative_to(DATA)}: {reason}", flush=True)
        standing += not reason
    pybullet.connect(pybullet.DIRECT)
    pybullet.setGravity(0, 0, -9.81)
    error = max(map(panda_error, range(5)))
    print(f"{standing} of {len(paths)} stand for 5 s; the Panda's torques are off by up to {error:.3%}")
    sys.exit(int(standing < 85 or error > 0.01))
