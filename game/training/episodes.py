"""Episodes of a level, for one player or several: exact resets, steps, pictures and replays."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...ecs import Plugin, Random, World
from ...geometry.values.validation import Floats
from ...levels.level import training_of
from ..gameplay.loading import LevelLike, as_level, load_app
from ..gameplay.outcome import result_of
from ..replay.recorder import Recorder
from .task import Task

RENDER_MODES = ["human", "rgb_array"]
_PICTURE = (640, 480)


class Functions(NamedTuple):
    """What replaces parts of the level's `training` section. Each is given the world and the player."""

    observe: Callable[[World, int], Any] | None = None
    act: Callable[[World, int, Floats], object] | None = None
    action_size: int | None = None
    reward: Callable[[World, int], float] | None = None
    end: Callable[[World, int], bool] | None = None
    vary: Callable[[World, Random], object] | None = None


class Episodes:
    def __init__(
        self,
        level: LevelLike,
        plugins: Sequence[Plugin],
        overrides: Mapping[str, Any] | None,
        functions: Functions,
        render_mode: str | None,
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise ValueError(
                f"render_mode must be one of {', '.join(RENDER_MODES)} or None, not {render_mode!r}"
            )
        if (functions.act is None) != (functions.action_size is None):
            raise ValueError("give `act` and `action_size` together")
        self.level, self._functions, self._render_mode = as_level(level, overrides), functions, render_mode
        self.app, section = load_app(self.level, *plugins), training_of(self.level)
        self.tasks = [
            Task(self.app, self.level, section, k + 1) for k in range(len(section.get("players") or [0]))
        ]
        self.ticks_per_step, self.max_steps = section.get("ticks_per_step", 1), section.get("max_steps", 1000)
        self.steps_per_second = self.app.world.settings.tick_rate / self.ticks_per_step
        self.action_sizes = [functions.action_size or task.action_size for task in self.tasks]
        self.observation_sizes = [len(each) for each in self.observe()]
        for name, sizes in (("observe", self.observation_sizes), ("act", self.action_sizes)):
            if not all(sizes):
                raise ValueError(
                    f"{self.level.name}: an agent needs `{name}`, in the level's `training` or as a function"
                )
        self._start, self._seed = self.app.snapshot(), None
        self._actions: list[list[Floats]] = []
        self._screen: Any = None

    def reset(self, seed: int) -> None:
        self._begin(seed)
        if self._render_mode == "human":
            self.render()

    def _begin(self, seed: int) -> None:
        world, random = self.app.world, Random(seed)
        self.app.restore(self._start)
        world.settings.seed, self._seed, self._actions = seed, seed, []
        self.tasks[0].vary([random])
        if self._functions.vary:
            self._functions.vary(world, random)
        for task in self.tasks:
            task.begin()

    def observe(self) -> list[Floats]:
        given = self._functions.observe
        return [
            np.array(given(self.app.world, k + 1), float).ravel() if given else task.observe()[0]
            for k, task in enumerate(self.tasks)
        ]

    def step(self, actions: Sequence[Any]) -> tuple[list[float], bool, bool]:
        """Returns each player's reward, whether it has ended, and whether it has been cut short."""
        if self._seed is None:
            raise RuntimeError("reset the environment before its first step")
        checked = [np.asarray(action, float).ravel() for action in actions]
        for action, size in zip(checked, self.action_sizes, strict=True):
            if len(action) != size or not np.isfinite(action).all():
                raise ValueError(f"an action is {size} finite numbers, not {action}")
        rewards, ended = self._advance([np.minimum(np.maximum(action, -1.0), 1.0) for action in checked])
        if self._render_mode == "human":
            self.render()
        return rewards, ended, not ended and len(self._actions) >= self.max_steps

    def _advance(self, actions: list[Floats]) -> tuple[list[float], bool]:
        world, given, rewards = self.app.world, self._functions, []
        self._actions.append(actions)
        for player, (task, action) in enumerate(zip(self.tasks, actions, strict=True), 1):
            given.act(world, player, action) if given.act else task.act(action[None])
        self.app.tick(self.ticks_per_step)
        ended = (outcome := result_of(world)) is not None
        for player, (task, action) in enumerate(zip(self.tasks, actions, strict=True), 1):
            out = np.array([bool(given.end(world, player))]) if given.end else task.has_ended()
            lost = out if outcome is None else np.array([outcome == "lost"])
            reward = (
                given.reward(world, player)
                if given.reward
                else task.reward(action[None], outcome == "won", lost)[0]
            )
            rewards.append(float(reward))
            ended |= out.item()
        return rewards, ended

    def save_replay(self, path: str | os.PathLike[str]) -> None:
        if self._seed is None:
            raise RuntimeError("there is no episode yet: reset the environment first")
        self.record(self._seed, self._actions, path)

    def record(self, seed: int, actions: list[list[Floats]], path: str | os.PathLike[str]) -> None:
        """An episode is played again from its seed and its actions, so episodes cost nothing to record."""
        self._begin(seed)
        with Recorder(self.app, path, level=self.level):
            for each in actions:
                self._advance(each)

    def render(self) -> np.ndarray | None:
        if self._render_mode is None:
            return None
        if self._screen is None:
            from ..window.viewer import Viewer

            self._screen = Viewer(self.app, _PICTURE, window=self._render_mode == "human")
        return self._screen.draw(1 / self.steps_per_second)

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()
            self._screen = None
