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
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from ...ecs import Plugin
from ...geometry.values.validation import Floats
from ...levels.yaml.reading import Document
from ..gameplay.loading import LevelLike, as_level
from .batches import SeparateWorlds, SharedWorld, can_share_a_world
from .episodes import RENDER_MODES, Episodes, Functions

_BUNDLED = Path(__file__).with_name("bundled")
_NAMES = {"CartPole": "cart_pole", "Quadruped": "quadruped", "Lander": "lander", "Rally": "rally"}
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


class VectorEnv(gymnasium.vector.VectorEnv[Floats, np.ndarray, np.ndarray]):
    """`num_envs` copies of an `Env`, each with its bits. One that has ended is reset in its next step.

    Where they can, they share one world, and so its SIMD lanes and its `threads`.
    """

    def __init__(
        self,
        level: LevelLike,
        num_envs: int,
        *plugins: Plugin,
        overrides: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        threads: int = 1,
        **functions: Any,
    ) -> None:
        if type(num_envs) is not int or num_envs < 1:
            raise ValueError(f"num_envs must be a whole number, at least 1, not {num_envs!r}")
        make = partial(
            Episodes, as_level(level, overrides), plugins, None, Functions(**functions), render_mode
        )
        first = make()
        self.shares_a_world = not (plugins or functions or render_mode) and can_share_a_world(first)
        """Whether they do, which is many times faster."""
        self._batch = (
            SharedWorld(first, num_envs, threads) if self.shares_a_world else SeparateWorlds(make, num_envs)
        )
        self.num_envs, self.render_mode = num_envs, render_mode
        self.metadata = Env.metadata | {
            "render_fps": first.steps_per_second,
            "autoreset_mode": AutoresetMode.NEXT_STEP,
        }
        self.single_observation_space, self.single_action_space = spaces = spaces_of(first, 1)
        self.observation_space, self.action_space = (batch_space(space, num_envs) for space in spaces)
        self._generators = [np_random()[0] for _ in range(num_envs)]
        self._over: np.ndarray | None = None

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
        """`seed` is one for each copy, or the first of a run.

        `options={"reset_mask": mask}` resets only some.
        """
        mask = np.array((options or {}).get("reset_mask", True) if self._over is not None else True, bool)
        chosen = np.flatnonzero(np.broadcast_to(mask, self.num_envs))
        seeds = range(seed, seed + self.num_envs) if isinstance(seed, int | np.integer) else seed
        for index in chosen.tolist():
            if seeds is not None and (own := seeds[index]) is not None:
                self._generators[index] = np_random(int(own))[0]
        self._over = np.zeros(self.num_envs, bool) if self._over is None else self._over & ~mask
        self._reset(chosen)
        return self._batch.observe(), {}

    def _reset(self, chosen: np.ndarray) -> None:
        if len(chosen):
            self._batch.reset(
                chosen, [int(self._generators[index].integers(SEEDS)) for index in chosen.tolist()]
            )

    def step(self, actions: Any) -> tuple[Floats, Floats, np.ndarray, np.ndarray, dict[str, Any]]:
        """Hold a row of actions in each copy for one step."""
        if self._over is None:
            raise RuntimeError("reset the environment before its first step")
        checked = np.asarray(actions, float)
        if checked.shape != self.action_space.shape or not np.isfinite(checked).all():
            raise ValueError(
                f"actions are finite numbers of shape {self.action_space.shape}, not {checked.shape}"
            )
        rewards, ended, cut_short = self._batch.step(checked.clip(-1.0, 1.0), ~self._over)
        self._reset(np.flatnonzero(self._over))
        self._over = ended | cut_short
        return self._batch.observe(), rewards, ended, cut_short, {}

    def render(self) -> Any:
        """A picture of each copy, in the mode `rgb_array`."""
        return tuple(episodes.render() for episodes in getattr(self._batch, "each", ())) or None

    def close_extras(self, **kwargs: Any) -> None:
        """Free the renderers."""
        for episodes in getattr(self._batch, "each", ()):
            episodes.close()

    def save_replay(self, index: int, path: str | os.PathLike[str]) -> None:
        """Write one copy's episode so far as an ordinary replay."""
        self._batch.save_replay(index, path)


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
