"""The ghost of the best lap: that of the level's replay, or any better one of the players'."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...ecs import App, Entity, Plugin, Transform, World
from ...geometry import quaternions
from ..gameplay.outcome import result_of
from ..gameplay.race import Racer
from ..replay.player import Replay, ReplayPlayer

_TOO_NEAR = 2.5  # m, within which it would only veil the car that it copies

Lap = list[np.ndarray]
"""The position and rotation in each tick."""
Laps = dict[tuple[int, int], Lap]
"""By racer and first tick."""


class LapGhost:
    """It watches from outside the simulation, so it changes no result.

    A replay takes seconds to simulate, so that is spread over frames. Until a lap of it is whole, the ghost
    drives the one that is being simulated.
    """

    def __init__(self) -> None:
        self.best: Lap = []
        self._live: Laps = {}
        self._replayed: Laps = {}
        self._rivals: Laps = {}  # chosen as each live lap begins, so that a ghost never jumps
        self._player: ReplayPlayer | None = None

    def open(self, replay: Path, plugins: Sequence[Plugin]) -> None:
        """A replay that is missing or cannot be played gives no ghost."""
        with suppress(ValueError, OSError):
            self._player = ReplayPlayer(Replay.read(replay), *plugins)

    def simulate(self, seconds: float) -> None:
        """Spend about this long on the replay."""
        end, player = time.perf_counter() + seconds, self._player
        while player and time.perf_counter() < end:
            if player.finished or player.divergence:
                self._player, self._replayed = None, {}
                return
            player.step()
            self._note(player.app.world, self._replayed)

    def watch(self, app: App) -> None:
        """After each tick. One that is run again after a rewind replaces what was seen."""
        self._note(app.world, self._live)

    def _note(self, world: World, laps: Laps) -> None:
        for entity in world.query(Racer):
            racer, pose = entity[Racer], entity[Transform]
            start = racer.lap_start
            if racer.lap and start == world.tick - 1:
                for key in [key for key in laps if key[0] == entity.id and key[1] >= start]:
                    del laps[key]
                before = max((tick for who, tick in laps if who == entity.id), default=start)
                lap = laps.get((entity.id, before), [])[: start - before]
                if racer.lap > 1 and len(lap) == start - before and not 0 < len(self.best) <= len(lap):
                    self.best = lap or self.best
                laps[entity.id, start] = []
            if racer.lap and (lap := laps.get((entity.id, start))) is not None:
                lap[world.tick - 1 - start :] = [np.concatenate([pose.position, pose.rotation])]

    def shown(self, world: World, alpha: float) -> list[tuple[Entity, np.ndarray, np.ndarray]]:
        """One for each racer who is on a lap, as far into it as that racer is."""
        ghosts, earlier, self._rivals = [], self._rivals, {}
        for entity in world.query(Racer) if result_of(world) is None else ():
            if not entity[Racer].lap:
                continue
            key = entity.id, entity[Racer].lap_start
            lap = self._rivals[key] = earlier.get(key) or self.best or next(iter(self._replayed.values()), [])
            if 0 < (age := world.tick - 1 - key[1]) < len(lap):
                before, after = lap[age - 1 : age + 1]
                position = before[:3] + (after[:3] - before[:3]) * alpha
                if np.abs(position - entity[Transform].position).max() > _TOO_NEAR:
                    ghosts.append((entity, position, quaternions.slerp(before[3:], after[3:], alpha)))
        return ghosts
