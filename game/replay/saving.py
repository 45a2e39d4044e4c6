"""Snapshot files."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from ...ecs import App
from ...levels.schema.validators import list_index
from ..support.files import StrPath, replacing
from .container import FileError, Writer, blaming, read_records
from .layout import State, checked_layout, fitted
from .origin import Origin, printable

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
    overruled = not may_override and set(given.overrides) - set(origin.overrides)
    if level and origin.text and (origin.text != given.text or overruled):
        notes.append(
            f"it was saved from another level or with other settings ({origin.name!r}), "
            "and it replaces the whole world"
        )
    return notes, origin.overrides
