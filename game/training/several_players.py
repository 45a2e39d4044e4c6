"""PettingZoo's parallel interface."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import pettingzoo
from gymnasium.spaces import Box

from ...ecs import Plugin, Random
from ..gameplay.loading import LevelLike
from .environments import SEEDS, spaces_of
from .episodes import RENDER_MODES, Episodes, Functions


class ParallelEnv(pettingzoo.ParallelEnv[str, Any, Any]):
    """A level for the agents `player_1`, `player_2` and so on: one for each of its training's `players`.

    It takes what `Env` takes. An episode ends for all of them at once.
    """

    metadata: dict[str, Any] = {"name": "polhode_v0", "render_modes": RENDER_MODES}  # noqa: RUF012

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
        self._spaces = {f"player_{k}": spaces_of(episodes, k) for k in range(1, len(episodes.tasks) + 1)}
        self.possible_agents, self.agents = list(self._spaces), []
        self.render_mode = render_mode
        """As it was given."""
        self._seeds = Random(int.from_bytes(os.urandom(4)))

    def observation_space(self, agent: str) -> Box:
        """Of one agent."""
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Box:
        """Of one agent."""
        return self._spaces[agent][1]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return exactly to the level's start, varied by a seed."""
        if seed is not None:
            self._seeds = Random(seed)
        self._episodes.reset(self._seeds.integers(SEEDS))
        self.agents = list(self.possible_agents)
        return self._by_agent(self._episodes.observe()), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        """Hold each agent's action for one step."""
        agents = self.possible_agents
        rewards, ended, cut_short = self._episodes.step([actions[agent] for agent in agents])
        self.agents = [] if ended or cut_short else self.agents
        flags = (dict.fromkeys(agents, flag) for flag in (ended, cut_short))
        return (
            self._by_agent(self._episodes.observe()),
            self._by_agent(rewards),
            *flags,
            {a: {} for a in agents},
        )  # type: ignore[return-value]

    def _by_agent(self, values: list[Any]) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values, strict=True))

    def render(self) -> Any:
        """A picture through the level's camera, in the mode `rgb_array`."""
        return self._episodes.render()

    def close(self) -> None:
        """Free the renderer."""
        self._episodes.close()

    def save_replay(self, path: str | os.PathLike[str]) -> None:
        """Write the episode so far as an ordinary replay."""
        self._episodes.save_replay(path)
