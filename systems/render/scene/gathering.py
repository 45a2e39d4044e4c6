"""Gathers a world into a Picture. No OpenGL is needed for this."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....ecs import Entity, World
from ....geometry import Plane
from ...colliders.collider import Collider
from .bodies import Bodies
from .camera import OrbitCamera, subject
from .components import Scenery
from .effects import add_effects
from .frame import Batch, Picture
from .overlay import DebugOverlay, Label
from .palette import THEMES, linear
from .poses import Poses, lengths, slot, unit
from .view import View

# Where a level sets no fog, one can see the farther of these.
_SIGHT_BY_VIEW = 28.0  # times the distance from the eye to its target
_SIGHT_BY_LEVEL = 9.0  # times the level's radius
_GHOST_OPACITY = 0.22

Ghost = tuple[Entity, np.ndarray, np.ndarray]
"""An entity, and the position and rotation of a see-through copy of it."""


class Scene:
    """What lasts from frame to frame of one world."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.camera = OrbitCamera(world)
        self._bodies = Bodies()
        self._radius = float(np.ptp(subject(world), axis=0).max()) / 2
        weightless = not world.settings.gravity.any() and not any(
            isinstance(part.shape, Plane)
            for entity in world.query(Collider)
            for part in entity[Collider].parts
        )
        self._usual_scenery = Scenery(theme="space" if weightless else "day")

    def picture(
        self, view: View, alpha: float, overlay: DebugOverlay, ghosts: Sequence[Ghost] = ()
    ) -> tuple[Picture, list[Label]]:
        world = self.world
        scenery = next((entity[Scenery] for entity in world.query(Scenery)), self._usual_scenery)
        theme = THEMES[scenery.theme]
        sight = max(_SIGHT_BY_VIEW * view.distance, _SIGHT_BY_LEVEL * self._radius) if theme.hazy else np.inf
        poses = Poses(world, alpha)
        self._bodies.update(world, theme)
        picture = Picture(
            theme,
            sun=unit(np.array(theme.sun if scenery.sun is None else scenery.sun)),
            fog=1 / (scenery.fog or sight),
            time=world.time - (1 - alpha) * world.dt,
            poses=poses.packed(),
            solid=list(self._bodies.solid),
        )
        picture.lines, picture.overlay, labels = overlay._draw(world, poses)
        picture.clear = [_far_to_near(batch, poses, view) for batch in self._bodies.clear]
        add_effects(picture, world, poses, view)
        for ghost in ghosts:
            self._add_ghost(picture, ghost)
        return picture, labels

    def _add_ghost(self, picture: Picture, ghost: Ghost) -> None:
        entity, position, rotation = ghost
        picture.poses = np.vstack([picture.poses, np.array([*position, 0, *rotation], np.float32)])
        for batch in [each for each in picture.solid if slot(entity) in each.instances["slot"]]:
            copies = batch.instances[batch.instances["slot"] == slot(entity)]
            copies["slot"], copies["opacity"], copies["glow"] = len(picture.poses) - 2, _GHOST_OPACITY, 0.5
            copies["color"] = copies["accent"] = linear("ice")
            picture.clear.append(Batch(batch.model, copies))


def _far_to_near(batch: Batch, poses: Poses, view: View) -> Batch:
    if len(batch.instances) == 1:
        return batch
    distance = lengths(poses.position[batch.instances["slot"].astype(int)] - view.eye)[:, 0]
    return Batch(batch.model, batch.instances.take(np.argsort(-distance)))
