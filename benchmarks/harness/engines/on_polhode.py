"""Polhode, with every system of a game, at its defaults."""

from __future__ import annotations

import numpy as np

from polhode.ecs import RigidBody, Transform
from polhode.game import load_app
from polhode.levels import Level

from . import Job


class Engine:
    def __init__(self, job: Job, threads: int) -> None:
        self.app = load_app(Level(job.level), threads=threads)
        self.app.prepare(everything=False)
        self.step = self.app.tick

    def states(self) -> np.ndarray:
        bodies = self.app.world.query(Transform, RigidBody)
        pose, body = bodies[Transform], bodies[RigidBody]
        return np.hstack([pose.position, pose.rotation, body.velocity, body.angular_velocity])

    def close(self) -> None:
        del self.app, self.step
