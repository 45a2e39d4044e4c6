"""A camera that follows or orbits, and stays on the near side of walls."""

from __future__ import annotations

import math

import numpy as np

from ....ecs import Entity, RigidBody, Transform, World
from ...colliders.collider import Collider
from ...queries.api import cast_ray
from ...state.simulation import Simulation
from .components import STEEPEST, Appearance, Camera
from .poses import corners, lengths, radii, slot, slots
from .view import View, axes

# Seconds in which a gap closes to 1/e of itself.
_FOLLOW_LAG = np.array([0.1, 0.22, 0.1])  # slower upward, so that hops and steps do not shake the picture
_CHASE_LAG = 0.35
_RETREAT_LAG = 0.4  # after a wall has pushed the camera in
# As shares of the distance to the target.
_LEASH = 0.2  # the target is never farther than this from what it follows
_WALL_MARGIN = 0.04
_ZOOM_RANGE = 30.0  # times nearer or farther than the level's own distance
_THREE_QUARTER_YAW = math.radians(28)  # shows two sides of a box
# For a camera that is given no distance.
_FOLLOW_RADII = 9.0  # of the followed entity
_ASPECT, _FILL = 1.6, 0.8  # the picture that is assumed, and the share of it that the subject fills
_NEIGHBORHOOD = 3.0  # radii of what moves, within which scenery belongs to the subject
_LEAST_WALL = 0.15  # of the distance: smaller things are part of the subject, and do not push the camera in
_MOST_CASTS = 12  # a frame: each finds one thing that the camera may pass through


class OrbitCamera:
    """Starts as the world's `Camera` says. `yaw` and `pitch` (radians) and `distance` (m) may be set.

    That is the first active one of `player`, or if there is none, of anybody.
    """

    def __init__(self, world: World, player: int = 1) -> None:
        self._player = player
        given = _camera_of(world, player)
        self._fitted = given is None
        camera = given or Camera(yaw=_THREE_QUARTER_YAW if world.settings.dimensions == 3 else 0.0)
        self.yaw = camera.yaw
        """In radians: 0 looks along −z, and more turns left."""
        self.pitch = camera.pitch
        """In radians, downward."""
        self.fov = camera.fov
        """The field of view from top to bottom, in radians."""
        self.following = True
        """Whether it keeps up with the entity that the `Camera` follows, or stays where it is."""
        self._heading = 0.0
        followed, points = _followed(camera), subject(world)
        center = (points.min(axis=0) + points.max(axis=0)) / 2
        self._target = center if camera.target is None or followed else np.array(camera.target)
        distance = camera.distance
        if distance is None and followed:
            distance = _FOLLOW_RADII * min(radii(world, np.array([slot(followed)]))[0], 1e3)
        self.distance: float = distance or _fitted(points, self._seen_from(1 + float(np.abs(center).max())))
        """From the target, in m."""
        self._usual_distance = self.distance
        self._clearance = 1.0
        self._started = False

    def orbit(self, yaw: float, pitch: float) -> None:
        """Turn about the target by these angles, in radians."""
        self.yaw += yaw
        self.pitch = min(max(self.pitch + pitch, -STEEPEST), STEEPEST)

    def zoom(self, factor: float) -> None:
        """Multiply the distance by `factor`."""
        usual = self._usual_distance
        self.distance = min(max(self.distance * factor, usual / _ZOOM_RANGE), usual * _ZOOM_RANGE)

    def pan(self, right: float, up: float) -> None:
        """Slide across the picture, by shares of its height. This stops the following."""
        across, upward, _ = axes(self._seen_from(self.distance))
        self._target = self._target + (across * right + upward * up) * 2 * self.distance * math.tan(
            self.fov / 2
        )
        self.following = False

    @property
    def heading(self) -> float:
        """The yaw at which it looks, with what chasing adds."""
        return self.yaw + self._heading

    def view(self, world: World, seconds: float = math.inf, *, alpha: float = 1.0) -> View:
        """Move on by one frame of `seconds`; by default, all the way to where it should be."""
        seconds = seconds if self._started else math.inf
        self._started = True
        camera = _camera_of(world, self._player)
        followed = _followed(camera) if camera else None
        if camera and followed and self.following:
            self._follow(camera, followed, seconds, alpha)
        clear = self._clear_share(world, followed)
        self._clearance = min(clear, clear + (self._clearance - clear) * math.exp(-seconds / _RETREAT_LAG))
        return self._seen_from(self.distance * self._clearance)

    def _follow(self, camera: Camera, followed: Entity, seconds: float, alpha: float) -> None:
        position, (x, y, z, w) = followed[Transform].interpolated(alpha)
        wanted = position if camera.target is None else position + camera.target
        gap = (self._target - wanted) * np.exp(-seconds / _FOLLOW_LAG)
        self._target = wanted + gap * min(1, _LEASH * self.distance / (lengths(gap).item() or 1))
        if camera.chase:
            facing = math.atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y))
            self._heading += math.remainder(facing - self._heading, math.tau) * -math.expm1(
                -seconds / _CHASE_LAG
            )

    def _backward(self) -> np.ndarray:
        level = math.cos(self.pitch)
        return np.array(
            [level * math.sin(self.heading), math.sin(self.pitch), level * math.cos(self.heading)]
        )

    def _seen_from(self, distance: float) -> View:
        eye = self._target + self._backward() * distance
        return View(tuple(eye.tolist()), tuple(self._target.tolist()), self.fov)

    def _clear_share(self, world: World, followed: Entity | None) -> float:
        """How much of the way from the target to the eye is free."""
        if not world.has_resource(Simulation):
            return 1.0
        backward, margin = self._backward(), _WALL_MARGIN * self.distance
        start = self._target + np.array([0, 0.01 * margin, 0])  # the target may lie right on the ground
        passed = [followed] if followed else []
        for _ in range(_MOST_CASTS):
            hit = cast_ray(world, start, backward, max_distance=self.distance + margin, exclude=passed)
            if hit is None:
                break
            size = radii(world, np.array([slot(hit.entity)]))[0] if self._fitted else math.inf
            if _is_wall(hit.entity) and size > _LEAST_WALL * self.distance:
                free = max(hit.distance - margin, 0.5 * hit.distance)
                return min(max(free / self.distance, 1e-3), 1.0)
            passed.append(hit.entity)
        return 1.0


def _camera_of(world: World, player: int) -> Camera | None:
    cameras = [entity[Camera] for entity in world.query(Camera) if entity[Camera].active]
    return next((camera for camera in cameras if camera.player == player), cameras[0] if cameras else None)


def _followed(camera: Camera) -> Entity | None:
    entity = camera.follow
    return entity if entity and entity.alive and Transform in entity else None


def _is_wall(entity: Entity) -> bool:
    """Loose bodies are not: a camera that dodged flying debris would be unwatchable."""
    look, body = entity.get(Appearance), entity.get(RigidBody)
    seen = look is None or (look.visible and look.opacity in (None, 1))
    return seen and (body is None or body.kind != "dynamic")


def _fitted(points: np.ndarray, view: View) -> float:
    """The distance from which a view like this one takes in all the points."""
    across, upward, ahead = (axes(view)[:, None] * (points - view.target)).sum(axis=2)
    slope = _FILL * math.tan(view.fov / 2)
    return float((np.maximum(np.abs(across) / _ASPECT, np.abs(upward)) / slope - ahead).max())


def subject(world: World) -> np.ndarray:
    """Corners of boxes around what moves, and around whatever is near that and not much larger."""
    things = world.query(Transform, Collider)
    things = things.where(np.isfinite(radii(world, slots(things))))
    if not len(things):
        return np.array([(-3.0, 0.0, -3.0), (3.0, 2.0, 3.0)])
    points = corners(world, things)
    moving = world.storage.store(RigidBody).present[slots(things)]
    if moving.any():
        low, high = points[moving].min(axis=(0, 1)), points[moving].max(axis=(0, 1))
        size = max(math.dist(low, high) / 2, 3 * float(np.median(radii(world, slots(things)[moving]))))
        near = lengths(points - (low + high) / 2).max(axis=(1, 2)) < _NEIGHBORHOOD * size
        room = (low + high) / 2 + 0.6 * size * np.array(
            [(1, 1, 1), (-1, -1, -1)]
        )  # for a lone body to move in
        return np.concatenate([points[moving | near].reshape(-1, 3), room if moving.sum() < 3 else room[:0]])
    return points.reshape(-1, 3)
