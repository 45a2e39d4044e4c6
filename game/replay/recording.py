"""What a replay holds, and the records that its file is made of.

start     origin, and the whole first state with its hash
layout    the kinds and fields met so far, whenever there are more
ticks     a hash for each of the next ticks, the inputs that changed in them, and the patches before them
keyframe  the components and plain resources at a tick, to say what differs and by how much
edit      a whole state that was put in place between two ticks
cut       the game was rewound: forget what followed this tick
end       the last hash and the outcome; a file without it was cut short
"""

from __future__ import annotations

import os
from array import array
from bisect import bisect_left
from dataclasses import asdict
from typing import Any, BinaryIO

import numpy as np

from ..input.actions import Tracks, checked_value
from ..support.files import StrPath, replacing
from .codec import REMEMBERED_VALUES
from .container import FileError, Writer, blaming, read_records
from .layout import Layout, State, checked_layout, checked_tick
from .origin import Origin
from .patches import Patch

BLOCK_TICKS = 60  # in one record, and so the most that a crash can lose


def short_hash(full: str) -> int:
    """32 bits a tick: a divergence has one chance in four billion of showing a tick late."""
    return int(full[-8:], 16)


class Recording:
    """One timeline. Inputs, edits and patches at tick n come before the tick that leads to n + 1."""

    def __init__(self, name: str, origin: Origin, start: dict[str, Any], start_hash: int) -> None:
        self.name, self.origin, self.start = name, origin, start
        self.first_tick = checked_tick(start["tick"])
        self.layout: Layout = {"components": {}, "resources": {}, "events": {}}
        self.shared: dict[int, Any] = {}
        self.hashes = array("I", [start_hash])
        self.inputs = Tracks()
        self.keyframes: dict[int, dict[str, Any]] = {self.first_tick: start}
        self.edits: dict[int, dict[str, Any]] = {}
        self.patches: dict[int, Patch] = {}
        self.end: dict[str, Any] | None = None

    @property
    def last_tick(self) -> int:
        return self.first_tick + len(self.hashes) - 1

    @property
    def outcome(self) -> str | None:
        return self.end["outcome"] if self.end else None

    def hash_at(self, tick: int) -> int | None:
        return self.hashes[tick - self.first_tick] if self.first_tick <= tick <= self.last_tick else None

    def state(self, data: dict[str, Any]) -> State:
        return State(data, self.shared, self.layout)

    def cut(self, tick: int) -> None:
        del self.hashes[tick - self.first_tick + 1 :]
        self.inputs.cut(tick)
        for states, kept in ((self.keyframes, tick), (self.edits, tick - 1), (self.patches, tick - 1)):
            while states and next(reversed(states)) > kept:
                states.popitem()

    def forget_written(self) -> None:
        """Keep only the hashes, once a `RecordingWriter` has caught up."""
        self.inputs, self.keyframes, self.edits, self.patches, self.shared = Tracks(), {}, {}, {}, {}

    def save(self, path: StrPath) -> None:
        with replacing(path) as scratch, scratch.open("wb") as file:
            RecordingWriter(self, file, effort=9).finish()

    @classmethod
    def read(cls, path: StrPath) -> Recording:
        name = os.fspath(path)
        with blaming(name):
            records = read_records(path, "replay")
            first = next(records, None)
            if first is None:
                raise FileError(f"{name}: the file is cut short before its first tick")
            recording = cls(name, Origin.read(first["origin"]), first["state"], first["hash"])
            recording._take(first)
            for record in records:
                recording._take(record)
        return recording

    def _take(self, record: dict[str, Any]) -> None:
        self.shared.update((int(key), value) for key, value in record.get("shared", ()))
        if "layout" in record:
            self.layout = checked_layout(record["layout"])
        match record["type"]:
            case "ticks":
                self._take_ticks(record)
            case "keyframe" | "edit" as kind:
                if record["state"]["tick"] != self.last_tick:
                    raise ValueError(f"a {kind} is out of place")
                (self.edits if kind == "edit" else self.keyframes)[self.last_tick] = record["state"]
            case "cut":
                if self.hash_at(checked_tick(record["tick"])) is None:
                    raise ValueError("a rewind is out of place")
                self.cut(record["tick"])
            case "end":
                if record["outcome"] not in ("won", "lost", None):
                    raise ValueError("its outcome is not valid")
                self.end = record

    def _take_ticks(self, record: dict[str, Any]) -> None:
        hashes = np.frombuffer(record["hashes"], "<u4").tolist()
        for action, offsets, values in record["inputs"]:
            earliest = 0
            for offset, value in zip(offsets, np.frombuffer(values, "<f8").tolist(), strict=True):
                if not earliest <= offset < len(hashes):
                    raise ValueError("an input is out of place")
                earlier = self.inputs.changes.get(action, ((), ()))[1]
                if checked_value(action, value) != (earlier[-1] if earlier else 0.0):
                    self.inputs.put(action, self.last_tick + offset, value)
                earliest = offset + 1
        earliest = 0
        for offset, packed, keys in record.get("patches", ()):
            if not earliest <= offset < len(hashes):
                raise ValueError("a patch is out of place")
            self.patches[self.last_tick + offset] = Patch(packed, [int(key) for key in keys])
            earliest = offset + 1
        self.hashes.extend(hashes)


class RecordingWriter:
    """Writes a recording as it grows."""

    def __init__(self, recording: Recording, file: BinaryIO, *, effort: int) -> None:
        self._recording, self._writer = recording, Writer(file, "replay", effort=effort)
        self._tick = recording.first_tick  # all that leads up to it is written
        self._shared: set[int] = set()
        self._layout: Layout | None = None
        self._write_state("start", recording.start, origin=asdict(recording.origin), hash=recording.hashes[0])

    def cut(self, tick: int) -> None:
        if tick < self._tick:
            self._writer.write({"type": "cut", "tick": tick})
            self._tick = tick

    def catch_up(self) -> None:
        recording = self._recording
        while self._tick < recording.last_tick:
            if self._tick in recording.edits:
                self._write_state("edit", recording.edits[self._tick])
            stop = self._tick + 1
            while stop < recording.last_tick and stop % BLOCK_TICKS and stop not in recording.edits:
                stop += 1
            self._write_ticks(stop)
            if stop in recording.keyframes:
                self._write_state("keyframe", recording.keyframes[stop])

    def finish(self) -> None:
        self.catch_up()
        if self._recording.end is not None:
            self._writer.write(self._recording.end | {"type": "end"})

    def _write_ticks(self, stop: int) -> None:
        recording, start = self._recording, self._tick
        if self._layout != recording.layout:
            self._layout = recording.layout
            self._writer.write({"type": "layout", "layout": recording.layout})
        inputs = []
        for action, (ticks, values) in sorted(recording.inputs.changes.items()):
            span = slice(bisect_left(ticks, start), bisect_left(ticks, stop))
            if offsets := bytes(tick - start for tick in ticks[span]):
                inputs.append([action, offsets, np.array(values[span], "<f8").tobytes()])
        hashes = recording.hashes[start + 1 - recording.first_tick : stop + 1 - recording.first_tick]
        record = {"type": "ticks", "hashes": np.array(hashes, "<u4").tobytes(), "inputs": inputs}
        if patches := {
            tick: recording.patches[tick] for tick in range(start, stop) if tick in recording.patches
        }:
            record["patches"] = [[tick - start, *patch] for tick, patch in patches.items()]
            used = {key: recording.shared[key] for patch in patches.values() for key in patch.shared}
            record["shared"] = self._unwritten(used)
        self._writer.write(record)
        self._tick = stop

    def _unwritten(self, used: dict[int, Any]) -> list[list[Any]]:
        entries = [[key, value] for key, value in used.items() if key not in self._shared]
        if len(self._shared) > 2 * len(used) + REMEMBERED_VALUES:
            self._shared.clear()
        self._shared.update(used)
        return entries

    def _write_state(self, kind: str, data: dict[str, Any], **more: Any) -> None:
        shared = self._unwritten(self._recording.state(data).used())
        if self._layout != self._recording.layout:
            more["layout"] = self._layout = self._recording.layout
        self._writer.write({"type": kind, "state": data, "shared": shared, **more})
