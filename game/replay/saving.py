"""Snapshot files."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import TYPE_CHECKING

from ...ecs import App
from ..support.files import StrPath, replacing
from .container import FileError, Writer, blaming, read_records
from .layout import State, checked_layout, fitted
from .origin import Origin

if TYPE_CHECKING:
    from ...levels import Level


def save_snapshot(app: App, path: StrPath, *, level: Level | None = None) -> None:
    """Write the app's whole state to a file, in one step. `level` notes where that state came from."""
    snapshot = app.snapshot()
    state = State.of(snapshot, app.world)
    record = {
        "type": "snapshot",
        "origin": asdict(Origin.of(app, level)),
        "layout": state.layout,
        "shared": [list(entry) for entry in state.used().items()],
        "state": state.data,
        "births": snapshot.births,
    }
    with replacing(path) as scratch, scratch.open("wb") as file:
        Writer(file, "snapshot").write(record)


def load_snapshot(app: App, path: StrPath, *, level: Level | None = None) -> list[str]:
    """Put the app in the state that a file holds, or raise ValueError and leave it as it was.

    Returns notes for the user: that the file has another physics version, that it was saved with plugins
    which the app lacks, or that it does not come from `level`.
    """
    name = os.fspath(path)
    with blaming(name):
        record = next((each for each in read_records(path, "snapshot") if each["type"] == "snapshot"), None)
        if record is None:
            raise FileError(f"{name}: the file is cut short")
        origin = Origin.read(record["origin"])
        shared = {int(key): value for key, value in record["shared"]}
        snapshot = fitted(State(record["state"], shared, checked_layout(record["layout"])), app.world)
        snapshot.births = record.get("births")
        app.restore(snapshot)
    notes, given = origin.notes(app), Origin.of(app, level)
    if level and origin.text and (origin.text != given.text or set(given.overrides) - set(origin.overrides)):
        notes.append(
            f"it was saved from another level or with other settings ({origin.name!r}), "
            "and it replaces the whole world"
        )
    return notes
