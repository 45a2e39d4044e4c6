"""Hands each event to one frame, however often its tick is run.

A tick that is run again seldom gives the same bits, and may give an event a little sooner or later. So two
events are the same if they agree in all their fields but those that hold floats.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

from ...ecs import Event, World
from ...ecs.events import Batch

Box: TypeAlias = dict[type[Event], list[Batch]]

_GRACE = 3  # ticks beyond a rollback in which an event that it undid may still come again


class EventFilter:
    def __init__(self, world: World) -> None:
        self._queue = world.storage.event_queue
        self._shown: dict[int, Box] = {}  # by tick, while that may be run again
        self._undone: dict[type[Event], dict[Any, list[tuple[int, Batch, int]]]] = {}  # deadline, batch, row
        self._new: Box = {}

    def begin_frame(self) -> None:
        """The world frees the texts of events that it knows nothing of."""
        self._queue.of_frame = {}
        for box in self._shown.values():
            self._hold(box)
        for kind, undone in self._undone.items():
            self._hold({kind: [batch for entries in undone.values() for _, batch, _ in entries]})

    def _hold(self, box: Box) -> None:
        for kind, batches in box.items():
            self._queue.of_frame.setdefault(kind, []).extend(batches)

    def undo(self, first: int, stop: int) -> None:
        for tick in range(first, stop):
            for kind, batches in self._shown.pop(tick, {}).items():
                undone = self._undone.setdefault(kind, {})
                for batch in batches:
                    for row, key in enumerate(_keys(batch)):
                        undone.setdefault(key, []).append((stop + _GRACE, batch, row))

    def note(self, tick: int) -> None:
        """This tick has just been run."""
        published = self._shown[tick] = self._queue.published
        self._hold(published)
        for kind, batches in published.items():
            undone = self._undone.get(kind)
            for batch in batches:
                if undone:
                    rows = [
                        row
                        for row, key in enumerate(_keys(batch))
                        if not (undone.get(key) and undone[key].pop(0))
                    ]
                    if not rows:
                        continue
                    batch = {name: column[rows] for name, column in batch.items()}
                self._new.setdefault(kind, []).append(batch)

    def end_frame(self, tick: int, final: int) -> tuple[Box, Box]:
        """The new events, and the cancelled ones. No tick before `final` will be run again."""
        new, self._new, cancelled = self._new, {}, {}
        for kind, undone in self._undone.items():
            for key, entries in list(undone.items()):
                while entries and entries[0][0] <= tick:
                    _, batch, row = entries.pop(0)
                    cancelled.setdefault(kind, []).append(
                        {name: it[row : row + 1] for name, it in batch.items()}
                    )
                if not entries:
                    del undone[key]
        self._shown = {each: box for each, box in self._shown.items() if each >= final}
        return new, cancelled


def _keys(batch: Batch) -> Iterator[Any]:
    names = sorted(name for name, column in batch.items() if column.dtype.kind != "f" and name != "_tick")
    return zip([None] * len(batch["_tick"]), *(batch[name].tolist() for name in names), strict=True)
