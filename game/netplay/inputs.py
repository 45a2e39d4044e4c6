"""Each player's input by tick, as far as it is known, and the prediction of the rest."""

from __future__ import annotations

from collections.abc import Iterator

from ..input.actions import Actions
from .packets import MAX_MATCH_PLAYERS, Inputs, PacketError, write_inputs

_MAX_NAMES = 256  # of the actions of one player in a whole match: recorders keep a track for each


class InputLog:
    """Players are counted from 1, and `known` from 0."""

    def __init__(self, players: int, tick: int) -> None:
        self.players, self._first = players, tick
        self.known = [tick] * players  # each one's first tick that is not
        self._ticks: list[dict[int, Actions]] = [{tick - 1: {}} for _ in range(players)]
        self._names: list[set[str]] = [set() for _ in range(players)]

    @property
    def confirmed(self) -> int:
        return min(self.known)

    @property
    def acknowledged(self) -> tuple[int, ...]:
        return (*self.known, *[0] * (MAX_MATCH_PLAYERS - self.players))

    def at(self, tick: int) -> list[Actions]:
        """A player whose input is not known is taken to go on as they were."""
        return [ticks[min(tick, known - 1)] for ticks, known in zip(self._ticks, self.known, strict=True)]

    def append(self, player: int, actions: Actions) -> None:
        self._ticks[player - 1][self.known[player - 1]] = actions
        self.known[player - 1] += 1

    def take(self, inputs: Inputs, horizon: int) -> None:
        """What is known already never changes, and what lies at or beyond the horizon must come again."""
        index = inputs.player - 1
        ticks, names = self._ticks[index], self._names[index]
        for tick in range(
            max(inputs.first, self.known[index]), min(inputs.first + len(inputs.ticks), horizon)
        ):
            actions = inputs.ticks[tick - inputs.first]
            if not names.issuperset(actions):
                if len(names.union(actions)) > _MAX_NAMES:
                    raise PacketError(f"a player may use {_MAX_NAMES} actions in a match")
                names.update(actions)
            ticks[tick] = actions
        while self.known[index] in ticks:
            self.known[index] += 1

    def drop_early(self, player: int) -> None:
        """Forget what came out of order from a player who has gone."""
        known = self.known[player - 1]
        self._ticks[player - 1] = {tick: it for tick, it in self._ticks[player - 1].items() if tick < known}

    def sections(self, player: int, start: int, stop: int) -> Iterator[bytes]:
        span = range(max(start, self._first), min(stop, self.known[player - 1]))
        return write_inputs(player, span.start, [self._ticks[player - 1][tick] for tick in span])

    def forget_before(self, tick: int) -> None:
        while self._first < min(tick, self.confirmed):
            for ticks in self._ticks:
                del ticks[self._first - 1]
            self._first += 1
