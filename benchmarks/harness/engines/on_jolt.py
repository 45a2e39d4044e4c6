"""Jolt, through culverin."""

from __future__ import annotations

from functools import partial
from typing import Any

import culverin
import numpy as np

from . import DT, BindingLimitError, Body, Job, halves

_ROOM = {  # its defaults drop contacts in the larger scenes
    "max_bodies": 20_000,
    "max_pairs": 200_000,
    "max_contact_constraints": 100_000,
    "temp_allocator_size": 200_000_000,
}
_WAKE_EVERY = 25  # ticks; a body sleeps after 30 at rest, and the binding cannot forbid it


def _add(world: Any, body: Body) -> int:
    keys = body.collider
    if keys["shape"] == "mesh":
        arrays = np.float32(keys["vertices"]), np.uint32(keys["triangles"])
        return world.create_mesh_body(body.position, body.quaternion, *arrays)
    options = {"friction": keys["friction"], "restitution": keys["restitution"], "ccd": body.fast}
    options |= {"mass": body.mass} if body.mass else {"motion": culverin.MOTION_STATIC}
    if keys["shape"] == "compound":
        parts = [(tuple(p["position"]), (0, 0, 0, 1), culverin.SHAPE_BOX, halves(p)) for p in keys["parts"]]
        return world.create_compound_body(body.position, body.quaternion, parts=parts, **options)
    if keys["shape"] == "hull":
        return world.create_convex_hull(body.position, body.quaternion, np.float32(keys["points"]), **options)
    kind = getattr(culverin, "SHAPE_" + keys["shape"].upper())
    return world.create_body(body.position, body.quaternion, halves(keys), kind, **options)


class Engine:
    def __init__(self, job: Job, threads: int) -> None:
        # The calling thread works too, and the binding will not go without one more.
        workers = max(threads - 1, 1)
        self.world = world = culverin.PhysicsWorld({"gravity": job.gravity, "num_threads": workers, **_ROOM})
        handles, self.moving, self.sleep = [_add(world, body) for body in job.bodies], [], job.sleep
        for handle, body in zip(handles, job.bodies, strict=True):
            if body.mass:
                world.set_linear_velocity(handle, *body.velocity)
                world.set_angular_velocity(handle, *body.spin)
                self.moving.append(handle)
        try:
            for pivot in job.pivots:
                ends = handles[pivot.a], handles[pivot.b]
                if pivot.swing:
                    world.create_constraint(
                        culverin.CONSTRAINT_CONE, *ends, (pivot.anchor, (0, 0, 1), pivot.swing)
                    )
                else:
                    world.create_constraint(culverin.CONSTRAINT_POINT, *ends, (pivot.anchor,))
        except MemoryError as error:
            raise BindingLimitError from error
        world.step(0.0)  # carries out the commands that it has queued
        self.step = partial(world.step, DT)

    def between_ticks(self, tick: int) -> None:
        if not self.sleep and tick % _WAKE_EVERY == 0:
            for handle in self.moving:
                self.world.activate(handle)
            self.world.step(0.0)

    def states(self) -> list[list[float]]:
        world = self.world
        readers = world.get_position, world.get_rotation, world.get_velocity, world.get_angular_velocity
        return [[number for read in readers for number in read(handle)] for handle in self.moving]

    def close(self) -> None:
        del self.world, self.step
