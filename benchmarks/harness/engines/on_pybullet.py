"""Bullet, through PyBullet, with plain rigid bodies in place of its slower articulated ones."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pybullet as bullet

from . import DT, BindingLimitError, Body, Job, halves

_SUBSTEPS = 4  # it is made for 240 steps a second
_ITERATIONS = 10  # Bullet's own default; PyBullet's 50 are meant for robots
_Z_TO_Y = (math.sqrt(0.5), 0, 0, math.sqrt(0.5))


def _shape(keys: dict[str, Any]) -> int:
    kind, make = keys["shape"], bullet.createCollisionShape
    if kind == "mesh":
        indices, smooth = np.ravel(keys["triangles"]).tolist(), bullet.GEOM_CONCAVE_INTERNAL_EDGE
        return make(bullet.GEOM_MESH, vertices=keys["vertices"], indices=indices, flags=smooth)
    if kind == "compound":
        sizes, places = [halves(part) for part in keys["parts"]], [part["position"] for part in keys["parts"]]
        boxes = [bullet.GEOM_BOX] * len(sizes)
        return bullet.createCollisionShapeArray(boxes, halfExtents=sizes, collisionFramePositions=places)
    if kind == "hull":
        return make(bullet.GEOM_MESH, vertices=keys["points"])
    if kind == "box":
        return make(bullet.GEOM_BOX, halfExtents=halves(keys))
    if kind == "sphere":
        return make(bullet.GEOM_SPHERE, radius=keys["radius"])
    code, (half, radius) = getattr(bullet, "GEOM_" + kind.upper()), halves(keys)
    return make(code, radius=radius, height=2 * half, collisionFrameOrientation=_Z_TO_Y)


def _add(body: Body, shape: int, sleep: bool) -> int:
    keys = body.collider
    pose = {"basePosition": body.position, "baseOrientation": body.quaternion}
    handle = bullet.createMultiBody(body.mass, shape, useMaximalCoordinates=True, **pose)
    options = {
        "linearDamping": 0,
        "angularDamping": 0,
        "lateralFriction": math.sqrt(keys["friction"]),  # a contact has the product of its two sides'
        "restitution": math.sqrt(keys["restitution"]),
    }
    if sleep:
        options["activationState"] = bullet.ACTIVATION_STATE_ENABLE_SLEEPING
    if body.fast:
        options["ccdSweptSphereRadius"] = min(halves(keys))
    bullet.changeDynamics(handle, -1, **options)
    bullet.resetBaseVelocity(handle, body.velocity, body.spin)
    return handle


class Engine:
    def __init__(self, job: Job, threads: int) -> None:
        if any(pivot.swing for pivot in job.pivots):
            raise BindingLimitError
        bullet.connect(bullet.DIRECT)
        bullet.setPhysicsEngineParameter(fixedTimeStep=DT / _SUBSTEPS, numSolverIterations=_ITERATIONS)
        bullet.setGravity(*job.gravity)
        colliders = {id(body.collider): body.collider for body in job.bodies}
        shapes = {key: _shape(collider) for key, collider in colliders.items()}
        handles = [_add(body, shapes[id(body.collider)], job.sleep) for body in job.bodies]
        for pivot in job.pivots:
            a, b = handles[pivot.a], handles[pivot.b]
            kind = bullet.JOINT_POINT2POINT
            joint = bullet.createConstraint(a, -1, b, -1, kind, (0, 0, 0), pivot.in_a, pivot.in_b)
            bullet.changeConstraint(joint, maxForce=1e15)
            bullet.setCollisionFilterPair(a, b, -1, -1, False)
        self.moving = [handle for handle, body in zip(handles, job.bodies, strict=True) if body.mass]
        self.close = bullet.disconnect

    def step(self) -> None:
        for _ in range(_SUBSTEPS):
            bullet.stepSimulation()

    def states(self) -> list[np.ndarray]:
        readers = bullet.getBasePositionAndOrientation, bullet.getBaseVelocity
        return [np.hstack([part for read in readers for part in read(handle)]) for handle in self.moving]
