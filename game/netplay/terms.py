"""What peers must agree on before they play, and how a guest takes on the host's state."""

from __future__ import annotations

import inspect
import io
import json
import struct
from typing import Any, NamedTuple

import numpy as np

from ...ecs import App, Snapshot, Stage
from ...ecs.failures import is_built_in
from ...geometry.values.value import digest
from ...levels.prefabs import LevelPrefabs
from ...systems.render import Appearance
from ...systems.state.version import PHYSICS_VERSION
from ..replay.container import blaming
from ..replay.layout import State, fitted
from ..replay.saving import read_state
from .packets import PROTOCOL

TERMS = struct.Struct("<HHQQ")
HOSTS_STATE = "the host's state"
_MAX_UNPACKED = 32 * 2**20  # bytes of a snapshot from the host


class Terms(NamedTuple):
    protocol: int
    physics: int
    level: int
    rules: int

    @classmethod
    def of(cls, app: App, version: str) -> Terms:
        """The level is the world as it stands. The rules are the systems, with the source of a game's own."""
        stages = [stage for stage in Stage if stage is not Stage.RENDER]
        components = {
            key: list(kind.ecs_fields) for key, kind in app.components.items() if not kind.ecs_cosmetic
        }
        sources = [_source(function) for function in app.functions() if not is_built_in(function)]
        rules = digest([version, [app.systems(stage) for stage in stages], components, sources])
        return cls(PROTOCOL, PHYSICS_VERSION, digest([app.hash(), _prefabs(app)]), rules)

    def objection(self, theirs: Terms) -> str | None:
        """Why a host on these terms turns that guest away."""
        for name in ("protocol", "physics"):
            if (ours := getattr(self, name)) != (other := getattr(theirs, name)):
                return f"the host has {name} version {ours}, and you have {other}: use the same Polhode"
        if self.rules != theirs.rules:
            return "the host plays by other rules: its systems, components or game version differ from yours"
        if self.level != theirs.level:
            return "the host has another level, or other settings"
        return None


def _source(function: Any) -> str:
    """Without its spacing, which editors and checkouts change. A packed game has no source."""
    try:
        return "".join(inspect.getsource(function).split())
    except (OSError, TypeError):
        return ""


def _prefabs(app: App) -> list[str]:
    libraries = app.world.resource(LevelPrefabs).libraries if app.world.has_resource(LevelPrefabs) else ()
    return [library.text for library in libraries]


def hosts_state(data: bytes) -> State:
    """Call it inside `blaming`."""
    return read_state(io.BytesIO(data), HOSTS_STATE, _MAX_UNPACKED)


def adopt(app: App, data: bytes) -> None:
    """Restore the host's state, less whatever could name a file of its choosing. Raises ValueError."""
    own, texts = app.snapshot(), _prefabs(app)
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
