"""Picks a body with the mouse, and turns the drag into the actions of a grab."""

from __future__ import annotations

import numpy as np

from ...ecs import Entity, Transform, World
from ...systems import cast_ray
from ...systems.render import Lines, View
from ..gameplay.grab import can_grab, hold, let_go
from ..input.actions import Controls

_WHEEL_REACH = 1.08
_ROPE_COLOR = (1.0, 1.0, 1.0, 0.9)


class Hand:
    """It moves in the plane that faces the camera; the wheel moves that plane nearer or farther."""

    def __init__(self, world: World, controls: Controls) -> None:
        self._world, self._controls = world, controls
        self._body: Entity | None = None
        self._point = self._place = np.zeros(3)
        self._depth = 1.0

    @property
    def holding(self) -> bool:
        return self._body is not None

    def close_on(self, pixel: tuple[int, int], view: View, size: tuple[int, int]) -> bool:
        """Returns whether something was there to be picked up."""
        hit = cast_ray(self._world, view.eye, view.ray(pixel, size))
        if hit is not None and can_grab(hit.entity):
            self._body, self._point = hit.entity, hit.entity[Transform].to_local(hit.point)
            self._place, self._depth = hit.point, view.project(hit.point, size)[2]
        return self.holding

    def reach(self, clicks: float) -> None:
        self._depth *= _WHEEL_REACH**clicks

    def move(self, pixel: tuple[int, int], view: View, size: tuple[int, int]) -> None:
        if self._body is not None and not can_grab(self._body):
            self.open()
        if self._body is not None:
            ray = view.ray(pixel, size)
            self._place = view.eye + ray * self._depth / view.project(view.eye + ray, size)[2]
            hold(self._controls, self._body, self._point, self._place)

    def open(self) -> None:
        if self._body is not None:
            self._body = None
            let_go(self._controls)

    def lines(self) -> Lines | None:
        if self._body is None or not can_grab(self._body):
            return None
        point = self._body[Transform].to_world(self._point)
        ends = np.array([(point, self._place), (point, point), (self._place, self._place)])
        return Lines(ends, np.array([_ROPE_COLOR] * 3), np.array([2.0, 11.0, 7.0]))
