"""How a guest reads the host's state, and takes it on."""

from __future__ import annotations

import io
import json

import numpy as np

from ...ecs import App, Snapshot
from ...levels.prefabs import LevelPrefabs
from ...systems.render import Appearance
from ..replay.container import blaming
from ..replay.layout import State, fitted
from ..replay.saving import read_state
from .compatibility import prefab_texts

HOSTS_STATE = "the host's state"
_MAX_UNPACKED = 32 * 2**20  # bytes of a snapshot from the host


def hosts_state(data: bytes) -> State:
    """Call it inside `blaming`."""
    return read_state(io.BytesIO(data), HOSTS_STATE, _MAX_UNPACKED)


def adopt(app: App, data: bytes) -> None:
    """Restore the host's state, less whatever could name a file of its choosing. Raises ValueError."""
    own, texts = app.snapshot(), prefab_texts(app)
    with blaming(HOSTS_STATE):
        snapshot = fitted(hosts_state(data), app.world)
        resources = snapshot.state["resources"]
        resources.pop(LevelPrefabs.ecs_key, None)
        resources.update(
            {key: it for key, it in own.state["resources"].items() if key == LevelPrefabs.ecs_key}
        )
        _drop_unknown_models(snapshot, own, texts)
        app.restore(snapshot)


def _drop_unknown_models(snapshot: Snapshot, own: Snapshot, prefabs: list[str]) -> None:
    columns = snapshot.state["components"].get(Appearance.ecs_key, {}).get("columns", {})
    known = own.state["components"].get(Appearance.ecs_key, {}).get("columns", {}).get("model", ())
    for key in np.unique(columns.get("model", ())).tolist():
        named = f'"model": {json.dumps(snapshot.shared[key], ensure_ascii=False)}'
        if key not in known and not any(named in text for text in prefabs):
            columns["model"][columns["model"] == key] = 0
