"""Records a game as it runs."""

from __future__ import annotations

import math
import os
import tempfile
from array import array
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ...ecs import App, Resource, Snapshot
from ...ecs.snapshot import cosmetic_digest
from ...kernels.host.files import unused_beside
from ..gameplay.outcome import Outcome
from ..input.actions import actions_of
from ..support.files import StrPath, check_writable
from .codec import byte_rows
from .follower import Follower
from .layout import State, layout_of
from .origin import Origin
from .patches import Patch, patch_between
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
    followed. What Python changes between two ticks is stored too. A restore of a tick outside the recording
    begins it anew.

    It is written as the game goes, so a crash loses less than 60 ticks. If the file exists already, that goes
    to NAME.partial.replay, and the old file is replaced only by `close`.
    """

    def __init__(self, app: App, path: StrPath, *, level: Level | None = None) -> None:
        check_writable(path)
        self._name, self._path = os.fspath(path), Path(path).absolute()
        self._origin = Origin.of(app, level)
        self._draft: Path | None = None  # the file that is written as the game goes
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
        self._note_layout()
        last = self._last if self._last and self._last.tick == self._recording.last_tick else None
        outcome = last.state["resources"].get(Outcome.ecs_key, {}).get("result") if last else None
        if self._stream is not None:
            self._flush()
            self._stop_stream()
            # It is written again, without what was cut off and compressed harder.
            layout, self._recording = self._recording.layout, Recording.read(self._draft or self._path)
            self._recording.layout = layout
        recording = self._recording
        if last and last.tick not in recording.keyframes:
            recording.keyframes[last.tick] = self._kept(last, self._keyframe(last))
        recording.end = {"hash": last and last.hash, "outcome": outcome}
        try:
            recording.save(self._path)
        except OSError as error:
            self._mention_draft(error)
            raise
        if self._draft not in (None, self._path):
            self._draft.unlink(missing_ok=True)

    def _start_over(self, start: Snapshot) -> None:
        self._stop_stream()
        self._recording = Recording(self._name, self._origin, start.state, short_hash(start.hash))
        self._cosmetics = array("I", [_short_cosmetics(start)])  # by tick: what its hash leaves out
        self._reached(start)
        self._edit: Snapshot | Patch | None = None  # counts only once a tick follows it
        self._edit_values: dict[int, Any] = {}  # those that a patch refers to
        self._actions: dict[str, float] = {}  # as last recorded, for every action so far
        self._newest_keyframe = start.state
        self._kinds = -1
        self._kept(start, start.state)
        self._note_layout()

    def _reached(self, state: Snapshot | None) -> None:
        """Note the state at the recording's end, where that is known."""
        self._last, self._restores = state, self._app.world.storage.slots.restores

    def _stop_stream(self) -> None:
        file, self._file, self._stream = self._file, None, None
        if file is not None:
            file.close()

    def _moved(self, state: Snapshot) -> None:
        recording, tick, world = self._recording, state.tick, self._app.world
        same = recording.hash_at(tick) == short_hash(state.hash)
        same = same and self._cosmetics[tick - recording.first_tick] == _short_cosmetics(state)
        if not same and not recording.first_tick < tick <= recording.last_tick:
            self._start_over(state)
            return
        if same or tick < recording.last_tick:
            self._reached(state if same else None)
        self._edit = None if same else state
        if not same and self._last is not None and self._restores == world.storage.slots.restores:
            self._edit = patch_between(self._last, state, world)
            self._edit_values = {key: state.shared[key] for key in self._edit.shared}
        if tick < recording.last_tick:
            recording.cut(tick)
            del self._cosmetics[len(recording.hashes) :]
            self._actions = dict.fromkeys(self._actions, math.nan)  # so that each is recorded again
            if self._stream is not None:
                self._stream.cut(tick)

    def _ticked(self, state: Snapshot) -> None:
        recording, tick = self._recording, state.tick
        if isinstance(self._edit, Patch):
            recording.patches[tick - 1] = self._edit
            recording.shared.update(self._edit_values)
        elif self._edit is not None:
            recording.edits[tick - 1] = self._kept(self._edit, self._edit.state)
        self._edit = None
        actions = dict.fromkeys(self._actions, 0.0) | actions_of(self._app.world)
        for action, value in actions.items():
            if value != self._actions.get(action, 0.0):
                recording.inputs.put(action, tick - 1, value)
        self._actions = actions
        recording.hashes.append(short_hash(state.hash))
        self._cosmetics.append(_short_cosmetics(state))
        self._reached(state)
        if tick % BLOCK_TICKS == 0:
            self._consider_keyframe(state)
        if tick % BLOCK_TICKS == 0 or self._stream is None:
            self._flush()

    def _flush(self) -> None:
        """If the file cannot be written, the recording ends, and the game may go on."""
        self._note_layout()
        begun = self._stream is not None
        try:
            if self._file is None or self._stream is None:
                self._draft = self._draft or _draft_for(self._path)
                self._file = self._draft.open("wb")
                self._stream = RecordingWriter(self._recording, self._file, effort=1)
            self._stream.catch_up()
            self._file.flush()
        except (OSError, ValueError) as error:
            Follower.close(self)
            with suppress(OSError):
                self._stop_stream()
            if not begun and self._draft is not None:
                self._draft.unlink(missing_ok=True)
            if isinstance(error, OSError):
                error.filename = error.filename or self._name
            self._mention_draft(error)
            raise
        self._recording.forget_written()

    def _mention_draft(self, error: Exception) -> None:
        if self._draft is not None and self._draft.exists():
            error.add_note(f"What was recorded so far can be played from {self._draft}.")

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
        keyframe = self._keyframe(state)
        if _changed_bytes(keyframe, self._newest_keyframe) <= allowed:
            self._recording.keyframes[state.tick] = self._newest_keyframe = self._kept(state, keyframe)

    def _kept(self, state: Snapshot, data: dict[str, Any]) -> dict[str, Any]:
        self._recording.shared.update(State(data, state.shared, {}).used())
        return data


def _short_cosmetics(state: Snapshot) -> int:
    return cosmetic_digest(state) & 0xFFFFFFFF


def _draft_for(path: Path) -> Path:
    if not path.exists():
        return path
    if path.is_file():
        return unused_beside(path, "partial")
    handle, name = tempfile.mkstemp(".replay")  # a pipe gets only the finished file
    os.close(handle)
    return Path(name)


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
