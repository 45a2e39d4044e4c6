"""Box3D, through the C interface that robox3d carries."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from robox3d._ffi import ffi, lib

from . import DT, Body, Job, halves

_SUBSTEPS = 4  # what its manual advises
_SIDES = 32  # of the prism that stands for a cylinder, and the most corners of a hull


def _xyz(v: Any) -> list[float]:
    return [v.x, v.y, v.z]


def _new(kind: str, default: Any, **fields: Any) -> Any:
    pointer = ffi.new(f"{kind}*", default)
    for name, value in fields.items():
        setattr(pointer, name, value)
    return pointer


def _attach(body: Any, keys: dict[str, Any]) -> None:
    kind, options = keys["shape"], _new("b3ShapeDef", lib.b3DefaultShapeDef(), density=keys["density"])
    options.baseMaterial.friction, options.baseMaterial.restitution = keys["friction"], keys["restitution"]
    if kind == "mesh":
        corners = ffi.new("b3Vec3[]", keys["vertices"])
        indices = ffi.new("int32_t[]", np.ravel(keys["triangles"]).tolist())
        counts = {"vertexCount": len(corners), "triangleCount": len(keys["triangles"])}
        mesh = _new("b3MeshDef", {}, vertices=corners, indices=indices, identifyEdges=True, **counts)
        lib.b3CreateMeshShape(body, options, lib.b3CreateMesh(mesh, ffi.NULL, 0), (1, 1, 1))
    elif kind == "hull":
        corners = ffi.new("b3Vec3[]", keys["points"])
        lib.b3CreateHullShape(body, options, lib.b3CreateHull(corners, len(corners), _SIDES))
    elif kind == "box":
        box = _new(
            "b3BoxHull",
            lib.b3MakeTransformedBoxHull(*halves(keys), (keys.get("position", (0, 0, 0)), ((0, 0, 0), 1))),
        )
        lib.b3CreateHullShape(body, options, ffi.addressof(box, "base"))
    elif kind == "sphere":
        lib.b3CreateSphereShape(body, options, _new("b3Sphere", {}, radius=keys["radius"]))
    elif kind == "capsule":
        half, radius = halves(keys)
        lib.b3CreateCapsuleShape(body, options, _new("b3Capsule", ((0, -half, 0), (0, half, 0), radius)))
    else:
        half, radius = halves(keys)
        lib.b3CreateHullShape(body, options, lib.b3CreateCylinder(2 * half, radius, -half, _SIDES))


def _add(world: Any, body: Body) -> Any:
    options = _new(
        "b3BodyDef",
        lib.b3DefaultBodyDef(),
        type=lib.b3_dynamicBody if body.mass else lib.b3_staticBody,
        position=body.position,
        rotation=(body.quaternion[:3], body.quaternion[3]),
        linearVelocity=body.velocity,
        angularVelocity=body.spin,
        isBullet=body.fast,
        allowFastRotation=True,
    )
    handle = lib.b3CreateBody(world, options)
    for part in body.collider.get("parts", [body.collider]):
        _attach(handle, part)
    return handle


def _state(handle: Any) -> list[float]:
    turn = lib.b3Body_GetRotation(handle)
    velocities = _xyz(lib.b3Body_GetLinearVelocity(handle)) + _xyz(lib.b3Body_GetAngularVelocity(handle))
    return [*_xyz(lib.b3Body_GetPosition(handle)), *_xyz(turn.v), turn.s, *velocities]


class Engine:
    def __init__(self, job: Job, threads: int) -> None:
        settings = {"gravity": job.gravity, "enableSleep": job.sleep, "workerCount": threads}
        world = lib.b3CreateWorld(_new("b3WorldDef", lib.b3DefaultWorldDef(), **settings))
        handles = [_add(world, body) for body in job.bodies]
        for pivot in job.pivots:
            joint = _new("b3SphericalJointDef", lib.b3DefaultSphericalJointDef())
            joint.base.bodyIdA, joint.base.localFrameA.p = handles[pivot.a], pivot.in_a
            joint.base.bodyIdB, joint.base.localFrameB.p = handles[pivot.b], pivot.in_b
            joint.enableConeLimit, joint.coneAngle = bool(pivot.swing), pivot.swing or 0
            lib.b3CreateSphericalJoint(world, joint)
        lib.b3World_RebuildStaticTree(world)
        self.moving = [handle for handle, body in zip(handles, job.bodies, strict=True) if body.mass]
        self.step = partial(lib.b3World_Step, world, DT, _SUBSTEPS)
        self.close = partial(lib.b3DestroyWorld, world)

    def states(self) -> list[list[float]]:
        return [_state(handle) for handle in self.moving]
