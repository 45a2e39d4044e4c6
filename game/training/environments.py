"""Gymnasium's interfaces."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from ...ecs import Plugin
from ...geometry.values.validation import Floats
from ...levels.yaml.reading import Document
from ..gameplay.loading import LevelLike, as_level
from .episodes import RENDER_MODES, Episodes, Functions

_BUNDLED = Path(__file__).with_name("bundled")
_NAMES = {"CartPole": "cart_pole", "Quadruped": "quadruped", "Lander": "lander"}
SEEDS = 1 << 31


def spaces_of(episodes: Episodes, player: int) -> tuple[Any, Any]:
    observations = Box(-np.inf, np.inf, (episodes.observation_sizes[player - 1],), np.float64)
    return observations, Box(-1.0, 1.0, (episodes.action_sizes[player - 1],), np.float32)


class Env(gymnasium.Env[Floats, np.ndarray]):
    """A level as a Gymnasium environment, for its first player. Any others give no input.

    Its `training` section declares the task. `functions` replace parts of that: `observe(world, player)`,
    `act(world, player, action)` with `action_size`, `reward(world, player)`, `end(world, player)` and
    `vary(world, random)`.
    """

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 60}  # noqa: RUF012

    def __init__(
        self,
        level: LevelLike,
        *plugins: Plugin,
        overrides: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        **functions: Any,
    ) -> None:
        episodes = self._episodes = Episodes(level, plugins, overrides, Functions(**functions), render_mode)
        self.app = episodes.app
        """The app that it steps."""
        self.render_mode, self.metadata = (
            render_mode,
            self.metadata | {"render_fps": episodes.steps_per_second},
        )
        self.observation_space, self.action_space = spaces_of(episodes, 1)
        self._idle = [np.zeros(size) for size in episodes.action_sizes[1:]]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
        """Return exactly to the level's start, varied by a seed."""
        super().reset(seed=seed)
        self._episodes.reset(int(self.np_random.integers(SEEDS)))
        return self._episodes.observe()[0], {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Hold an action, which is clipped to the range from −1 to 1, for one step."""
        rewards, ended, cut_short = self._episodes.step([action, *self._idle])
        return self._episodes.observe()[0], rewards[0], ended, cut_short, {}

    def render(self) -> Any:
        """A picture through the level's camera, in the mode `rgb_array`."""
        return self._episodes.render()

    def close(self) -> None:
        """Free the renderer."""
        self._episodes.close()

    def save_replay(self, path: str | os.PathLike[str]) -> None:
        """Write the episode so far as an ordinary replay."""
        self._episodes.save_replay(path)


class VectorEnv(gymnasium.vector.SyncVectorEnv):
    """`num_envs` copies of an `Env`, which share the level's text and meshes. Each is a world of its own."""

    def __init__(
        self,
        level: LevelLike,
        num_envs: int,
        *plugins: Plugin,
        overrides: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__([partial(Env, as_level(level, overrides), *plugins, **options)] * num_envs)

    def save_replay(self, index: int, path: str | os.PathLike[str]) -> None:
        """Write one copy's episode so far as an ordinary replay."""
        self.envs[index].get_wrapper_attr("save_replay")(path)


def _bundled(make: Any, name: str, overrides: Mapping[str, Any] | None = None, **options: Any) -> Any:
    """A bundled game's task is a file of its own, which is laid over the game's level."""
    if (task := _BUNDLED / f"{name}.training.yaml").exists():
        return make(name, overrides={"training": Document.read(task).data, **(overrides or {})}, **options)
    return make(_BUNDLED / f"{name}.yaml", overrides=overrides, **options)


def register_bundled() -> None:
    for title, name in _NAMES.items():
        single = partial(_bundled, Env, name)
        single.metadata = Env.metadata  # type: ignore[attr-defined]
        gymnasium.register(
            f"Polhode/{title}-v0", single, vector_entry_point=partial(_bundled, VectorEnv, name)
        )
