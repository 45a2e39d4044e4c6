"""Records a game as it runs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ...ecs import App, Resource, Snapshot
from ..gameplay.outcome import Outcome
from ..input.actions import actions_of
from ..support.files import StrPath, check_writable
from .codec import byte_rows
from .follower import Follower
from .history import share
from .layout import State, layout_of
from .origin import Origin
from .recording import BLOCK_TICKS, Recording, RecordingWriter, short_hash

if TYPE_CHECKING:
    from ...levels import Level

# What keyframes may add to a file, in bytes a tick. A few moving bodies get one every 60 ticks, and a
# thousand get one every 960.
_KEYFRAME_BYTES = 12.0
_KEYFRAME_BYTES_PER_ENTITY = 0.1


class Recorder(Follower):
    """Records an app into a replay file, from its present state until `close`.

    The file holds the timeline that survives: a rewind, or a restore of an earlier snapshot, cuts off what
    followed. A change that Python makes between two ticks is stored as a whole state, which takes far more
    room than input. A restore of a tick outside the recording begins it anew.

    The file is written as the game goes, so a crash loses less than 60 ticks.
    """

    def __init__(self, app: App, path: StrPath, *, level: Level | None = None) -> None:
        check_writable(path)
        self._name, self._path = os.fspath(path), Path(path).absolute()
        self._origin = Origin.of(app, level)
        self._file: BinaryIO | None = None
        self._stream: RecordingWriter | None = None
        start = app.snapshot()
        super().__init__(app)
        self._start_over(start)

    def close(self) -> None:
        """Finish the file. Closing again does nothing."""
        if self._closed:
            return
        super().close()
        recording = self._recording
        if recording.first_tick <= self._app.world.tick < recording.last_tick and not self._app.halted:
            self._moved(self._app.snapshot())
        self._stop_stream()
        last = self._last if self._last and self._last.tick == recording.last_tick else None
        if last and last.tick not in recording.keyframes:
            recording.keyframes[last.tick] = self._kept(last, self._keyframe(last))
        outcome = last.state["resources"].get(Outcome.ecs_key, {}).get("result") if last else None
        recording.end = {"hash": last and last.hash, "outcome": outcome}
        self._note_layout()
        recording.save(self._path)

    def _start_over(self, start: Snapshot) -> None:
        self._stop_stream()
        self._recording = Recording(self._name, self._origin, start.state, short_hash(start.hash))
        self._last: Snapshot | None = start  # the state at the recording's end, where that is known
        self._edit: Snapshot | None = None  # counts only once a tick follows it
        self._actions: dict[str, float] = {}
        self._newest = start.state
        self._kinds = -1
        self._kept(start, start.state)
        self._note_layout()

    def _stop_stream(self) -> None:
        if self._file is not None:
            self._file.close()
        self._file = self._stream = None

    def _moved(self, state: Snapshot) -> None:
        recording, tick = self._recording, state.tick
        same = recording.hash_at(tick) == short_hash(state.hash)
        if not same and not recording.first_tick < tick <= recording.last_tick:
            self._start_over(state)
            return
        if same or tick < recording.last_tick:
            self._last = state if same else None
        self._edit = None if same else state
        recording.cut(tick)
        self._actions = {name: value for name, value in recording.inputs.at(tick).items() if value}
        if self._stream is not None:
            self._stream.cut(tick)

    def _ticked(self, state: Snapshot) -> None:
        recording, tick = self._recording, state.tick
        if self._edit is not None:
            recording.edits[tick - 1] = self._kept(self._edit, self._edit.state)
            self._edit = None
        actions = actions_of(self._app.world)
        for action in actions | self._actions:
            if actions.get(action) != self._actions.get(action):
                recording.inputs.put(action, tick - 1, actions.get(action, 0.0))
        self._actions = actions
        recording.hashes.append(short_hash(state.hash))
        self._last = state
        if tick % BLOCK_TICKS == 0:
            self._consider_keyframe(state)
        if tick % BLOCK_TICKS == 0 or self._stream is None:
            self._flush()

    def _flush(self) -> None:
        self._note_layout()
        if self._file is None or self._stream is None:
            # An older file stays until there is a tick to replace it with. A pipe gets only the finished one.
            piped = self._path.exists() and not self._path.is_file()
            self._file = Path(os.devnull if piped else self._path).open("wb")  # noqa: SIM115
            self._stream = RecordingWriter(self._recording, self._file, effort=1)
        self._stream.catch_up()
        self._file.flush()

    def _note_layout(self) -> None:
        world = self._app.world
        if self._kinds != len(world.storage.named_classes):
            self._kinds, self._recording.layout = len(world.storage.named_classes), layout_of(world)

    def _keyframe(self, state: Snapshot) -> dict[str, Any]:
        """The state without events and the engine's caches, which are most of its size."""
        world, data = self._app.world, state.state
        resources = {
            key: values
            for key, values in data["resources"].items()
            if world.storage.class_named(Resource, key).ecs_save is Resource.ecs_save
        }
        return {name: data[name] for name in ("tick", "entities", "components")} | {"resources": resources}

    def _consider_keyframe(self, state: Snapshot) -> None:
        """Costly keyframes fall on rounder ticks, so that any two recordings have some in common."""
        blocks = state.tick // BLOCK_TICKS
        allowed = (blocks & -blocks) * BLOCK_TICKS
        allowed *= _KEYFRAME_BYTES + _KEYFRAME_BYTES_PER_ENTITY * len(self._app.world)
        keyframe, keyframes = self._keyframe(state), self._recording.keyframes
        if _changed_bytes(keyframe, keyframes[next(reversed(keyframes))]) <= allowed:
            keyframes[state.tick] = self._kept(state, keyframe)

    def _kept(self, state: Snapshot, data: dict[str, Any]) -> dict[str, Any]:
        self._recording.shared.update(State(data, state.shared, {}).used())
        share(data, self._newest, [])
        self._newest = data
        return data


def _changed_bytes(data: Any, earlier: Any) -> int:
    """About what the arrays will take in the file, where only changes count and those do not compress."""
    if isinstance(data, dict):
        twins = earlier if isinstance(earlier, dict) else {}
        return sum(_changed_bytes(item, twins.get(key)) for key, item in data.items())
    if not isinstance(data, np.ndarray):
        return 0
    rows = byte_rows(data)
    if isinstance(earlier, np.ndarray) and (earlier.shape, earlier.dtype) == (data.shape, data.dtype):
        rows = rows ^ byte_rows(earlier)
    return int(np.count_nonzero(rows[1:] != rows[:-1]))
