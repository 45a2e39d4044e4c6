"""One player's observations, actions, reward and ending, from a level's `training` section."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...ecs import App
from ...geometry.values.validation import Floats
from ...levels import Level, LevelError
from ...levels.yaml.problems import KeyPath
from ..input.actions import Controls
from .signals import Rays, Signal


def build_each(level: Level, path: KeyPath, items: Any, build: Callable[[Any], Any]) -> list[Any]:
    """A fault is placed at its item in the level."""
    built = []
    for place, item in enumerate(items or ()):
        try:
            built.append(build(item))
        except ValueError as error:
            raise LevelError([level.problem((*path, place), f"{path[-1]}: {error}")]) from None
    return built


def writable(app: App, name: str) -> Signal:
    if not (signal := Signal(app, name)).writable:
        raise ValueError(f"{name} cannot be written")
    return signal


class Task:
    def __init__(self, app: App, level: Level, section: dict[str, Any], player: int) -> None:
        own = section["players"][player - 1] if section.get("players") else {}
        self._app, self._player, self._keys = app, player, section | own

        def each(key: str, build: Callable[[Any], Any]) -> list[Any]:
            path = ("training", "players", player - 1, key) if key in own else ("training", key)
            return build_each(level, path, self._keys.get(key), build)

        self._observed, self._acts = each("observe", self._observation), each("act", self._action)
        self._terms = each("reward", lambda keys: (self._signal(keys), keys))
        self._ends = each(
            "end", lambda k: (self._signal(k), k.get("below", -math.inf), k.get("above", math.inf))
        )
        self._inputs = any(signal is None for signal, _ in self._acts)
        self._sums: list[float] = []
        self.action_size = sum(signal.size if signal else 1 for signal, _ in self._acts)  # whole numbers

    def _signal(self, keys: dict[str, Any]) -> Signal:
        return Signal(self._app, keys["of"], keys.get("from"), keys.get("in"))

    def _observation(self, item: Any) -> tuple[Signal | Rays, float]:
        keys: dict[str, Any] = {"of": item} if isinstance(item, str) else item
        if ("of" in keys) == ("rays" in keys) or ("rays" in keys and "from" not in keys):
            raise ValueError("give either `of`, or `rays` and `from`")
        source = (
            self._signal(keys)
            if "of" in keys
            else Rays(self._app, keys["from"], keys["rays"], keys.get("reach", 100.0))
        )
        return source, keys.get("scale", 1.0)

    def _action(self, keys: dict[str, Any]) -> tuple[Signal | None, dict[str, Any]]:
        if ("set" in keys) == ("input" in keys):
            raise ValueError("give either `set` or `input`")
        return writable(self._app, keys["set"]) if "set" in keys else None, keys

    def _term_sums(self) -> list[float]:
        readings = ((signal.read(), keys.get("square")) for signal, keys in self._terms)
        return [math.fsum(values * values if square else values) for values, square in readings]

    def begin(self) -> None:
        self._sums = self._term_sums()

    def observe(self) -> Floats:
        parts = [source.read() if scale == 1.0 else source.read() * scale for source, scale in self._observed]
        return np.concatenate(parts) if parts else np.zeros(0)

    def act(self, action: Floats) -> None:
        first, inputs = 0, {}
        for signal, keys in self._acts:
            if signal:
                signal.write(action[first : first + signal.size] * keys.get("scale", 1.0))
            else:
                value = action.item(first)
                inputs[keys["input"]] = (
                    float(value > 0) if keys.get("button") else value * keys.get("scale", 1.0)
                )
            first += signal.size if signal else 1
        if self._inputs:
            Controls.of(self._app).assign(self._player, inputs)

    def has_ended(self) -> bool:
        return any(not low <= x <= high for signal, low, high in self._ends for x in signal.read().tolist())

    def reward(self, action: Floats, result: str | None) -> float:
        keys, before, self._sums = self._keys, self._sums, self._term_sums()
        total = keys.get("step_reward", 0.0) + keys.get(result or "", 0.0)
        for (_, term), old, new in zip(self._terms, before, self._sums, strict=True):
            total += term.get("weight", 1.0) * (new - old if term.get("change") else new)
        return total - cost * math.fsum(action * action) if (cost := keys.get("action_cost")) else total
