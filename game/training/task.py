"""One player's observations, actions, reward and ending, from a level's `training` section.

Arrays have a row for each copy of the level that the world holds.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...ecs import App, Random
from ...geometry.values.validation import Floats
from ...levels import Level, LevelError
from ...levels.yaml.problems import KeyPath
from ..input.actions import Controls
from .signals import Chosen, Rays, Signal


def _build_each(level: Level, path: KeyPath, items: Any, build: Callable[[Any], Any]) -> list[Any]:
    """A fault is placed at its item in the level."""
    built = []
    for place, item in enumerate(items or ()):
        try:
            built.append(build(item))
        except ValueError as error:
            raise LevelError([level.problem((*path, place), f"{path[-1]}: {error}")]) from None
    return built


def _writable(app: App, copies: int, name: str) -> Signal:
    if not (signal := Signal(app, copies, name)).writable:
        raise ValueError(f"{name} cannot be written")
    return signal


class Task:
    def __init__(self, app: App, level: Level, section: dict[str, Any], player: int, copies: int = 1) -> None:
        self._copies = copies
        own = section["players"][player - 1] if section.get("players") else {}
        self._app, self._player, self._keys = app, player, section | own

        def each(key: str, build: Callable[[Any], Any]) -> list[Any]:
            path = ("training", "players", player - 1, key) if key in own else ("training", key)
            return _build_each(level, path, self._keys.get(key), build)

        self._observed, self._acts = each("observe", self._observation), each("act", self._action)
        self._terms = each("reward", lambda keys: (self._signal(keys), keys))
        self._ends = each(
            "end", lambda k: (self._signal(k), k.get("below", -math.inf), k.get("above", math.inf))
        )
        self._inputs = any(signal is None for signal, _ in self._acts)
        self._varied = each("vary", lambda keys: (_writable(app, copies, keys["set"]), keys["by"]))
        self._sums = self._term_sums(None)
        self.uses_one_world = self._inputs or any(isinstance(source, Rays) for source, _ in self._observed)
        self.action_size = sum(signal.size if signal else 1 for signal, _ in self._acts)  # whole numbers

    def _signal(self, keys: dict[str, Any]) -> Signal:
        return Signal(self._app, self._copies, keys["of"], keys.get("from"), keys.get("in"))

    def _observation(self, item: Any) -> tuple[Signal | Rays, float]:
        keys: dict[str, Any] = {"of": item} if isinstance(item, str) else item
        if ("of" in keys) == ("rays" in keys) or ("rays" in keys and "from" not in keys):
            raise ValueError("give either `of`, or `rays` and `from`")
        source = (
            self._signal(keys)
            if "of" in keys
            else Rays(self._app, keys["from"], keys["rays"], keys.get("max_distance", 100.0))
        )
        return source, keys.get("scale", 1.0)

    def _action(self, keys: dict[str, Any]) -> tuple[Signal | None, dict[str, Any]]:
        if ("set" in keys) == ("input" in keys):
            raise ValueError("give either `set` or `input`")
        return _writable(self._app, self._copies, keys["set"]) if "set" in keys else None, keys

    def _term_sums(self, chosen: Chosen) -> list[Floats]:
        readings = ((signal.read(chosen), keys.get("square")) for signal, keys in self._terms)
        return [(values * values if square else values).sum(axis=1) for values, square in readings]

    def vary(self, generators: list[Random], chosen: Chosen = None) -> None:
        for signal, by in self._varied:
            shares = np.array([[random.random() for _ in range(signal.size)] for random in generators])
            signal.write((2.0 * shares - 1.0) * by, chosen, adding=True)

    def begin(self, chosen: Chosen = None) -> None:
        for sums, now in zip(self._sums, self._term_sums(chosen), strict=True):
            sums[slice(None) if chosen is None else chosen] = now

    def observe(self) -> Floats:
        parts = [source.read() if scale == 1.0 else source.read() * scale for source, scale in self._observed]
        return np.concatenate(parts, axis=1) if parts else np.zeros((1, 0))

    def act(self, actions: Floats) -> None:
        first, inputs = 0, {}
        for signal, keys in self._acts:
            if signal:
                signal.write(actions[:, first : first + signal.size] * keys.get("scale", 1.0))
            else:
                value = actions.item(first)
                inputs[keys["input"]] = (
                    float(value > 0) if keys.get("button") else value * keys.get("scale", 1.0)
                )
            first += signal.size if signal else 1
        if self._inputs:
            Controls.of(self._app).assign(self._player, inputs)

    def has_ended(self) -> np.ndarray:
        ended = np.zeros(self._copies, bool)
        for signal, low, high in self._ends:
            values = signal.read()
            ended |= ((values < low) | (values > high)).any(axis=1)
        return ended

    def reward(self, actions: Floats, won: bool, lost: Any) -> Floats:
        keys, before, self._sums = self._keys, self._sums, self._term_sums(None)
        total = lost * keys.get("lost", 0.0) + (keys.get("step_reward", 0.0) + won * keys.get("won", 0.0))
        for (_, term), old, new in zip(self._terms, before, self._sums, strict=True):
            total += term.get("weight", 1.0) * (new - old if term.get("change") else new)
        return total - cost * (actions * actions).sum(axis=1) if (cost := keys.get("action_cost")) else total
