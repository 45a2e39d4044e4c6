"""What peers must agree on before they play."""

from __future__ import annotations

import inspect
import struct
from typing import Any, NamedTuple

from ...ecs import App, Stage
from ...ecs.failures import is_built_in
from ...geometry.values.value import digest
from ...levels.prefabs import LevelPrefabs
from ...systems.state.version import PHYSICS_VERSION
from .packets import PROTOCOL

COMPATIBILITY = struct.Struct("<HHQQ")


class Compatibility(NamedTuple):
    protocol: int
    physics: int
    level: int
    rules: int

    @classmethod
    def of(cls, app: App, version: str) -> Compatibility:
        """The level is the world as it stands. The rules are the systems, with the source of a game's own."""
        stages = [stage for stage in Stage if stage is not Stage.RENDER]
        components = {
            key: list(kind.ecs_fields) for key, kind in app.components.items() if not kind.ecs_cosmetic
        }
        sources = [_source(function) for function in app.functions() if not is_built_in(function)]
        rules = digest([version, [app.systems(stage) for stage in stages], components, sources])
        return cls(PROTOCOL, PHYSICS_VERSION, digest([app.hash(), prefab_texts(app)]), rules)

    def refusal(self, theirs: Compatibility) -> str | None:
        """Why a host that has this turns that guest away."""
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


def prefab_texts(app: App) -> list[str]:
    libraries = app.world.resource(LevelPrefabs).libraries if app.world.has_resource(LevelPrefabs) else ()
    return [library.text for library in libraries]
