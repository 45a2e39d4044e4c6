"""A camera for each player who has one."""

from __future__ import annotations

from collections.abc import Sequence

from ...ecs import World
from ...systems.render import Camera, OrbitCamera, View


class SplitScreen:
    """`local` names the players who are at this screen; by default, all are."""

    def __init__(self, world: World, local: Sequence[int] | None = None) -> None:
        self._local = local
        self.cameras: dict[int, OrbitCamera] = {}
        self._update(world)

    def camera_of(self, player: int) -> OrbitCamera:
        """A player who has none sees through the first."""
        return self.cameras.get(player) or next(iter(self.cameras.values()))

    def views(self, world: World, seconds: float, alpha: float) -> list[View]:
        self._update(world)
        return [camera.view(world, seconds, alpha=alpha) for camera in self.cameras.values()]

    def _update(self, world: World) -> None:
        owners = sorted({each[Camera].player for each in world.query(Camera) if each[Camera].active})
        shown = [player for player in owners if self._local is None or player in self._local] or [1]
        self.cameras = {player: self.cameras.get(player) or OrbitCamera(world, player) for player in shown}
