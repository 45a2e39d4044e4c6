"""The base of what keeps an app's past: it sees every tick, and whatever happens between two."""

from __future__ import annotations

from typing import Any, Self

from ...ecs import App, Resource, Snapshot, World
from ...geometry.values.value import digest


class _Latest:
    """The newest snapshot and its fingerprint, which all of a world's followers share."""

    def __init__(self, world: World) -> None:
        self._revision = -1
        self.mark: tuple[Any, ...] = ()
        self._snapshot: Snapshot | None = None

    def of(self, app: App, mark: tuple[Any, ...] | None = None) -> Snapshot:
        """Without a `mark`, a tick has just ended."""
        revision = app.world.storage.revision
        if self._snapshot is None or self._revision != revision or mark not in (None, self.mark):
            self._revision, self._snapshot = revision, app.snapshot()
            self.mark = mark or fingerprint(app.world)
        return self._snapshot


def fingerprint(world: World) -> tuple[Any, ...]:
    """Changes with every write, spawn or restore made from Python, and costs far less than a hash."""
    plain = [
        each.ecs_save()
        for each in world.storage.resources.values()
        if type(each).ecs_save is Resource.ecs_save
    ]
    writes = sum(store.revision for store in world.storage.stores.values())
    posted = sum(map(len, world.storage.event_queue.pending.values()))
    return world.storage.structure_version, writes, posted, len(world.storage.resources), digest(plain)


class Follower:
    """Follows an app until it is closed, which a `with` block does."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._mark = fingerprint(app.world)
        app.before_tick.append(self._look)
        app.after_tick.append(self._follow)

    def _ticked(self, state: Snapshot) -> None:
        """A tick has ended in this state."""
        raise NotImplementedError

    def _moved(self, state: Snapshot) -> None:
        """The world may have been changed or restored, outside any tick, to this state."""
        raise NotImplementedError

    def _look(self, app: App) -> None:
        mark = fingerprint(app.world)
        if mark != self._mark and not app.halted:
            self._mark = mark
            self._moved(app.world.storage.scratch(_Latest).of(app, mark))

    def _follow(self, app: App) -> None:
        latest = app.world.storage.scratch(_Latest)
        state, self._mark = latest.of(app), latest.mark
        self._ticked(state)

    @property
    def _closed(self) -> bool:
        return self._follow not in self._app.after_tick

    def close(self) -> None:
        """Stop following the app."""
        # New lists, since the app may be going through the old ones.
        self._app.before_tick = [each for each in self._app.before_tick if each != self._look]
        self._app.after_tick = [each for each in self._app.after_tick if each != self._follow]

    def __enter__(self) -> Self:
        """Closes it when the block ends."""
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
