"""The forces on a body in one tick."""

from __future__ import annotations

import math
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import numpy as np

from ...kernels.vectors import Vec, as_array, cross, outer, quat, rotate, unrotate, vec
from ..fields.component import Component
from ..fields.declaration import Field, field, special
from ..fields.kinds import Mat3, Vec3
from ..storage.views import View
from .transform import Transform

Space: TypeAlias = Literal["world", "body"]


class ForceAccumulator(Component):
    """Forces gathered for the coming tick, which then clears them. `ConstantForce` is for standing ones."""

    requires: ClassVar = (Transform,)
    _accumulates: ClassVar = True
    force: Vec3 = field((0.0, 0.0, 0.0), doc="At the centre of mass, in N.")
    torque: Vec3 = field((0.0, 0.0, 0.0), doc="About the centre of mass, in N·m.")
    # What depends on the orientation waits here for the torque system, so that it turns with the body.
    _turning: bool = False
    _body_force: Vec3 = (0.0, 0.0, 0.0)
    _body_torque: Vec3 = (0.0, 0.0, 0.0)
    _leverage: Mat3 = special(np.zeros((3, 3)))  # Σ r ⊗ F over world forces F, r in the body's frame

    def apply(
        self, force: Any, *, at: Any = None, space: Space = "world", at_space: Space | None = None
    ) -> None:
        """Add a force for one tick, at the centre of mass or at a point that stays fixed to the body.

        `space` is the frame of both the force and the point, unless `at_space` names another for the point.
        """
        view = self.ecs_bound_view()
        force, columns = checked_vector(view, "force", force), view.store.columns
        in_body = is_body(space)
        arm = None if at is None else body_arm(view, at, at_space or space)
        columns["_body_force" if in_body else "force"][view.index] += as_array(force)
        if arm is not None and in_body:
            columns["_body_torque"][view.index] += as_array(cross(arm, force))
        elif arm is not None:
            columns["_leverage"][view.index] += as_array(outer(arm, force))
        if in_body or arm is not None:
            columns["_turning"][view.index] = True
        view.store.notify(view.rows, "force")

    def apply_torque(self, torque: Any, *, space: Space = "world") -> None:
        """Add a torque for one tick."""
        view = self.ecs_bound_view()
        torque, columns = checked_vector(view, "torque", torque), view.store.columns
        columns["_body_torque" if is_body(space) else "torque"][view.index] += as_array(torque)
        if is_body(space):
            columns["_turning"][view.index] = True
        view.store.notify(view.rows, "torque")


def is_body(space: str) -> bool:
    if space not in ("world", "body"):
        raise ValueError(f"space must be 'world' or 'body', not {space!r}")
    return space == "body"


def checked_vector(view: View, name: str, value: Any) -> Vec:
    """One finite vector, or one for each entity of the view."""
    if type(view.rows) is int and type(value) is tuple and len(value) == 3:
        x, y, z = value
        if type(x) is type(y) is type(z) is float and math.isfinite(x + y + z):
            return Vec(x, y, z)
    like: Field = ForceAccumulator.ecs_fields["force"]
    return vec(view.check(like, value, name))


def body_arm(view: View, point: Any, space: str) -> Vec:
    """From the centre of mass to a point, in the body's frame."""
    local = checked_vector(view, "at", point)
    if not is_body(space):
        pose = view.world.storage.columns(Transform)
        local = unrotate(quat(pose["rotation"][view.index]), local - vec(pose["position"][view.index]))
    return local - vec(view.world.storage._center_of_mass(view.index))


def in_world(view: View, vector: Vec, space: str) -> Vec:
    if not is_body(space):
        return vector
    return rotate(quat(view.world.storage.columns(Transform)["rotation"][view.index]), vector)


class StateDerivative(Component):
    """Ṡ, the rate of change of a body's state (x, q, P, L), as last worked out. Integrators read it."""

    velocity: Vec3 = special((0.0, 0.0, 0.0), transient=True, doc="ẋ = P / m.")
    rotation_rate: Annotated[Any, (4,)] = special((0.0, 0.0, 0.0, 0.0), transient=True, doc="q̇ = ½ (ω, 0) q.")
    force: Vec3 = special(
        (0.0, 0.0, 0.0), transient=True, doc="Ṗ: every force but those of contacts and joints."
    )
    torque: Vec3 = special((0.0, 0.0, 0.0), transient=True, doc="L̇, likewise.")
    free: bool = special(
        False, transient=True, doc="Whether the integrator moves it. The solver moves the other awake bodies."
    )
