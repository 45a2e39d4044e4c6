"""Many episodes of one level at once: in one world where that gives the same bits, and otherwise in many."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable
from itertools import islice

import numpy as np

from ...ecs import App, ForceAccumulator, Random, RigidBody, StateDerivative, Transform
from ...geometry.values.validation import Floats
from ...levels.level import training_of
from ...levels.spawning.members import PrefabMember
from ...systems import Collider, CollisionGroup, ConstantForce, Joint, Parent, PhysicsPlugin
from ...systems.colliders.aabb_tree import MAX_LISTED
from ...systems.render import AppearancePlugin
from ...systems.state.copies import Copies
from .episodes import Episodes
from .task import Task

# These act on their own entities alone. Wind, gameplay and the like belong to a whole world.
_LOCAL = (
    Transform,
    RigidBody,
    ForceAccumulator,
    StateDerivative,
    Collider,
    CollisionGroup,
    ConstantForce,
    Joint,
)


def can_share_a_world(episodes: Episodes) -> bool:
    """A bounce is resolved for a whole world at once, which changes the others' rounding."""
    world, drawn = episodes.app.world, App(AppearancePlugin()).components.values()
    kinds = {kind for kind, store in world.storage.stores.items() if store.count}
    joints = [entity[Joint] for entity in world.query(Joint)]
    return (
        kinds <= {*_LOCAL, Parent, PrefabMember, *drawn}
        and len(world) <= MAX_LISTED
        and not episodes.tasks[0].uses_one_world
        and not any(part.restitution for entity in world.query(Collider) for part in entity[Collider].parts)
        and all(joint.break_force is None and joint.break_torque is None for joint in joints)
    )


class SharedWorld:
    def __init__(self, template: Episodes, count: int, threads: int) -> None:
        self._template, self._app = template, App(PhysicsPlugin(), AppearancePlugin(), threads=threads)
        for _ in range(count):
            self._app.world.storage.slots.forget_names()
            template.level.spawn(self._app)
        self._task = Task(self._app, template.level, training_of(template.level), 1, count)
        self._copies = Copies(self._app.world, count)
        self._seeds, self._steps = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self._actions: deque[Floats] = deque(maxlen=template.max_steps)  # the latest first

    def reset(self, chosen: np.ndarray, seeds: list[int]) -> None:
        self._copies.reset(chosen)
        self._seeds[chosen], self._steps[chosen] = seeds, 0
        self._task.vary([Random(seed) for seed in seeds], chosen)
        self._task.begin(chosen)

    def step(self, actions: Floats, wanted: np.ndarray) -> tuple[Floats, np.ndarray, np.ndarray]:
        """Those that are not wanted are stepped too, and are about to be reset."""
        self._actions.appendleft(actions)
        self._task.act(actions)
        self._app.tick(self._template.ticks_per_step)
        self._steps += 1
        ended = self._task.has_ended()
        cut_short = ~ended & (self._steps >= self._template.max_steps)
        return self._task.reward(actions, False, ended) * wanted, ended & wanted, cut_short & wanted

    def observe(self) -> Floats:
        return self._task.observe()

    def save_replay(self, index: int, path: str | os.PathLike[str]) -> None:
        actions = [[each[index]] for each in islice(self._actions, self._steps[index])]
        self._template.record(self._seeds.item(index), actions[::-1], path)


class SeparateWorlds:
    def __init__(self, make: Callable[[], Episodes], count: int) -> None:
        self.each = [make() for _ in range(count)]

    def reset(self, chosen: np.ndarray, seeds: list[int]) -> None:
        for index, seed in zip(chosen.tolist(), seeds, strict=True):
            self.each[index].reset(seed)

    def step(self, actions: Floats, wanted: np.ndarray) -> tuple[Floats, np.ndarray, np.ndarray]:
        rewards, flags = np.zeros(len(actions)), np.zeros((2, len(actions)), bool)
        for index in np.flatnonzero(wanted).tolist():
            episodes = self.each[index]
            each, flags[0, index], flags[1, index] = episodes.step(
                [actions[index], *map(np.zeros, episodes.action_sizes[1:])]
            )
            rewards[index] = each[0]
        return rewards, flags[0], flags[1]

    def observe(self) -> Floats:
        return np.array([episodes.observe()[0] for episodes in self.each])

    def save_replay(self, index: int, path: str | os.PathLike[str]) -> None:
        self.each[index].save_replay(path)
