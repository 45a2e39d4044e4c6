"""Snapshots as files and as bytes."""

from __future__ import annotations

import io
import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import xxhash

from ...ecs import App, Snapshot
from ...levels.schema.validators import list_index
from ..support.files import StrPath, replacing
from .codec import Packer, Unpacker
from .container import MAX_BYTES, FileError, Writer, blaming, packed_records
from .differences import Comparison, Difference
from .layout import State, checked_layout, checked_tick, fitted, layout_of
from .origin import Origin, printable

if TYPE_CHECKING:
    from ...levels import Level


def save_snapshot(app: App, path: StrPath, *, level: Level | None = None) -> None:
    """Write the app's whole state to a file, in one step. `level` notes where that state came from."""
    record = _record(app, app.snapshot(), level)
    with replacing(path) as scratch, scratch.open("wb") as file:
        Writer(file, "snapshot").write(record)


def snapshot_to_bytes(app: App, snapshot: Snapshot | None = None, *, base: Snapshot | None = None) -> bytes:
    """One of the app's snapshots, by default of now, as the bytes of a snapshot file.

    With a `base`, they hold only what differs from that, and reading them takes the same base.
    """
    file = io.BytesIO()
    writer = Writer(file, "snapshot", effort=1)
    if base is not None:
        packed = writer.skip(_content(base))
        writer.write({"type": "base", "tick": base.tick, "digest": xxhash.xxh3_64_hexdigest(packed)})
    writer.write(_record(app, snapshot or app.snapshot(), None))
    return file.getvalue()


def snapshot_from_bytes(app: App, data: bytes, *, base: Snapshot | None = None) -> Snapshot:
    """The inverse of `snapshot_to_bytes`. Raises ValueError if they are damaged; so may restoring it."""
    packed = None if base is None else Packer().pack(_content(base))
    with blaming("the snapshot"):
        record = _read(io.BytesIO(data), "the snapshot", packed)
        snapshot = fitted(_state(record), app.world)
    snapshot.births = record.get("births")
    return snapshot


def diff_snapshots(app: App, first: Snapshot, second: Snapshot) -> list[Difference]:
    """The entities and fields in which two of the app's snapshots differ, likely causes first.

    What is cosmetic is left out, and the engine's own fields are named only if no others differ.
    """
    return Comparison(State.of(first, app.world), State.of(second, app.world)).differences()


def read_state(file: BinaryIO, name: str, max_bytes: int = MAX_BYTES) -> State:
    """A stored snapshot, which takes none of its classes to compare. Call it inside `blaming`."""
    return _state(_read(file, name, max_bytes=max_bytes))


def _content(snapshot: Snapshot) -> dict[str, Any]:
    used = State(snapshot.state, snapshot.shared, {}).used()
    return {"shared": [list(entry) for entry in used.items()], "state": snapshot.state}


def _record(app: App, snapshot: Snapshot, level: Level | None) -> dict[str, Any]:
    origin, layout = asdict(Origin.of(app, level)), layout_of(app.world)
    return _content(snapshot) | {
        "type": "snapshot",
        "origin": origin,
        "layout": layout,
        "births": snapshot.births,
    }


def _read(file: BinaryIO, name: str, base: bytes | None = None, max_bytes: int = MAX_BYTES) -> dict[str, Any]:
    unpacker = Unpacker()
    for packed in packed_records(file, name, "snapshot", max_bytes):
        record = unpacker.unpack(packed)
        if record["type"] == "snapshot":
            return record
        if record["type"] == "base":
            if base is None or record["digest"] != xxhash.xxh3_64_hexdigest(base):
                tick = checked_tick(record["tick"])
                raise FileError(
                    f"{name}: it holds only the changes from a base, of tick {tick}: give that one"
                )
            unpacker.unpack(base)
    raise FileError(f"{name}: the file is cut short")


def _state(record: dict[str, Any]) -> State:
    shared = {int(key): value for key, value in record["shared"]}
    return State(record["state"], shared, checked_layout(record["layout"]))


def load_snapshot(app: App, path: StrPath, *, level: Level | None = None) -> list[str]:
    """Put the app in the state that a file holds, or raise ValueError and leave it as it was.

    Returns notes for the user: that the file has another physics version, that it was saved with plugins
    which the app lacks, or that it does not come from `level`.
    """
    return _load(app, path, level)[0]


def resume_snapshot(app: App, path: StrPath, level: Level) -> list[str]:
    """As `load_snapshot`, for an app that holds `level`. Its new overrides of settings are then applied."""
    asked = app.world.settings.ecs_save()
    notes, saved_with = _load(app, path, level, may_override=True)
    for key, value in level.overrides.items():
        section, name, part = [*key.split("."), "", ""][:3]
        if section == "settings" and name in asked:
            if part:
                vector = np.array(getattr(app.world.settings, name))
                place = list_index(part, asked[name])
                vector[place] = asked[name][place]
                setattr(app.world.settings, name, vector)
            else:
                setattr(app.world.settings, name, asked[name])
        elif printable(f"{key}={value}") not in saved_with:
            raise ValueError(
                f"--set {key} cannot be used with --resume: the snapshot has entities of its own, and only "
                "settings.NAME can be changed"
            )
    return notes


def _load(
    app: App, path: StrPath, level: Level | None, may_override: bool = False
) -> tuple[list[str], list[str]]:
    """Returns the notes, and the overrides that the file was saved with."""
    name = os.fspath(path)
    with blaming(name), Path(path).open("rb") as file:
        record = _read(file, name)
        origin, snapshot = Origin.read(record["origin"]), fitted(_state(record), app.world)
        snapshot.births = record.get("births")
        app.restore(snapshot)
    notes, given = origin.notes(app), Origin.of(app, level)
    overruled = not may_override and set(given.overrides) - set(origin.overrides)
    if level and origin.text and (origin.text != given.text or overruled):
        notes.append(
            f"it was saved from another level or with other settings ({origin.name!r}), "
            "and it replaces the whole world"
        )
    return notes, origin.overrides
