"""Rapier, through its makers' binding."""

from __future__ import annotations

from typing import Any

import numpy as np
import rapier3d
from rapier3d import Collider, RigidBody

from . import DT, Body, Job, halves

_SIMPLE = {
    "box": Collider.cuboid,
    "sphere": Collider.ball,
    "capsule": Collider.capsule_y,
    "cylinder": Collider.cylinder,
}


def _collider(keys: dict[str, Any]) -> Any:
    if keys["shape"] == "mesh":
        arrays = np.float32(keys["vertices"]), np.uint32(keys["triangles"])
        made = Collider.trimesh(*arrays, rapier3d.TriMeshFlags.FIX_INTERNAL_EDGES)
    elif keys["shape"] == "hull":
        made = Collider.convex_hull(np.float32(keys["points"]))
    else:
        made = _SIMPLE[keys["shape"]](*halves(keys))
    made = made.translation(tuple(keys.get("position", (0, 0, 0))))
    return made.density(keys["density"]).friction(keys["friction"]).restitution(keys["restitution"])


def _body(body: Body, sleep: bool) -> Any:
    sine = np.linalg.norm(body.quaternion[:3])
    turn = np.multiply(body.quaternion[:3], 2 * np.arctan2(sine, body.quaternion[3]) / (sine or 1))
    made = (RigidBody.dynamic if body.mass else RigidBody.fixed)().can_sleep(sleep)
    made = made.translation(body.position).rotation(tuple(turn.tolist()))
    made = made.linvel(body.velocity).angvel(body.spin)
    return made.ccd_enabled(body.fast).gyroscopic_forces(True).allow_fast_rotation(True)


class Engine:
    def __init__(self, job: Job, threads: int) -> None:
        self.world = world = rapier3d.PhysicsWorld(gravity=job.gravity)
        world.set_num_threads(threads)
        world.integration_parameters.dt = DT
        handles = [
            world.add_body(
                _body(b, job.sleep), colliders=list(map(_collider, b.collider.get("parts", [b.collider])))
            )
            for b in job.bodies
        ]
        for pivot in job.pivots:
            joint = rapier3d.GenericJointBuilder(
                rapier3d.JointAxesMask.LOCKED_SPHERICAL_AXES
            ).contacts_enabled(False)
            for axis in (rapier3d.JointAxis.ANG_X, rapier3d.JointAxis.ANG_Y) if pivot.swing else ():
                joint = joint.limits(axis, -pivot.swing, pivot.swing)
            joint = joint.local_anchor1(pivot.in_a).local_anchor2(pivot.in_b)
            world.impulse_joints.insert(handles[pivot.a], handles[pivot.b], joint.build())
        self.moving = [handle for handle, body in zip(handles, job.bodies, strict=True) if body.mass]
        self.step = world.step

    def states(self) -> list[list[float]]:
        bodies = (self.world.rigid_bodies[handle] for handle in self.moving)
        return [
            [*b.translation, *(getattr(b.rotation, part) for part in "ijkw"), *b.linvel, *b.angvel]
            for b in bodies
        ]

    def close(self) -> None:
        del self.world, self.step
