"""A level's prefabs, kept in the world so that a game can spawn them in play."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, ClassVar

from ..ecs import Component, Entity, Resource, World
from ..ecs.batch import at_once
from ..geometry import Shape
from ..geometry.values.value import Value
from .importers.formats import ExtraKey
from .schema.flat import flat_forms
from .schema.outline import Outline
from .schema.overrides import as_data
from .schema.sections import OWN_KEYS
from .schema.shapes import FINISHED_SHAPES, ShapeStore
from .spawning.entities import Spawner
from .spawning.frames import POSITION, ROTATION
from .yaml.problems import LevelError, Problem, describe, suggest
from .yaml.reading import Document

_COPY = "copy"  # what a copy is called until it is spawned
_REMEMBERED = 64  # prefabs with their overrides, which are read only once


@dataclass(frozen=True, eq=False)
class PrefabLibrary(Value):
    """The prefabs of one level, with the shapes that took files to make."""

    names: tuple[str, ...]
    text: str  # a level in JSON, of prefabs, materials and dimensions alone
    shape_keys: tuple[int, ...]
    shapes: tuple[Shape, ...]


class LevelPrefabs(Resource):
    """The libraries of the levels that have been spawned, the latest first."""

    ecs_key: ClassVar = "polhode.level_prefabs"
    ecs_in_hash: ClassVar = False  # like code, they count only by what they spawn
    libraries: tuple[PrefabLibrary, ...] = ()


class _UsedShapes(dict[int, Shape]):
    """A store's finished shapes, with a note of those that are asked for."""

    def __init__(self, finished: dict[int, Shape]) -> None:
        super().__init__(finished)
        self.used: dict[int, Shape] = {}

    def __getitem__(self, key: int) -> Shape:
        return self.used.setdefault(key, super().__getitem__(key))


def _known(keys: Any, kinds: Any) -> Any:
    """Without the imported keys that are another program's."""
    if not isinstance(keys, dict):
        return keys
    kept = {k: it for k, it in keys.items() if not isinstance(k, ExtraKey) or k in kinds or k in OWN_KEYS}
    members = kept.get("entities")
    return (
        kept | {"entities": [_known(each, kinds) for each in members]} if isinstance(members, list) else kept
    )


def library_of(outline: Outline, shapes: ShapeStore, world: World, kinds: Any) -> PrefabLibrary:
    text = json.dumps(
        {
            "settings": {"dimensions": 2 if outline.flat else 3},
            "materials": outline.materials,
            "prefabs": {
                name: _known(outline.with_files(keys, ("prefabs", name)), kinds)
                for name, keys in outline.prefabs.items()
            },
        },
        ensure_ascii=False,
    )
    own, tracker = ShapeStore(shapes.folder), _UsedShapes(shapes.finished)
    own.finished = tracker
    if FINISHED_SHAPES.search(text):
        with suppress(LevelError):  # a prefab may be only the start of an entity; spawning it will say so
            each = [
                {"prefab": name, "name": str(k), "repeat": None} for k, name in enumerate(outline.prefabs)
            ]
            Spawner(Outline(Document(text, ""), {"entities": each}), own, world, kinds).read_colliders()
    shapes.finished.update(tracker.used)
    return PrefabLibrary(tuple(outline.prefabs), text, tuple(tracker.used), tuple(tracker.used.values()))


def keep_prefabs(world: World, library: PrefabLibrary) -> None:
    earlier = world.resource(LevelPrefabs).libraries if world.has_resource(LevelPrefabs) else ()
    kept = [other for other in earlier if not set(other.names) <= set(library.names)]
    world.add_resource(LevelPrefabs((library, *kept)))


def spawn_prefab(
    world: World,
    prefab: str,
    position: Any = None,
    rotation: Any = None,
    *,
    name: str | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Entity:
    """Spawn a copy of a level's prefab. A position and a quaternion replace those of its transform.

    The copy is whole at once, even inside a system. `overrides` has dotted keys: "rigid_body.mass", or
    "head.collider.radius" for one of its `entities`. Those are named NAME_head and so on; without a `name`,
    such a copy is the first of PREFAB_0, PREFAB_1 and so on that is free. Raises `LevelError`.
    """
    libraries = world.resource(LevelPrefabs).libraries if world.has_resource(LevelPrefabs) else ()
    library = next((library for library in libraries if prefab in library.names), None)
    if library is None:
        known = [each for library in libraries for each in library.names]
        hint = (
            suggest(str(prefab), known) if known else "no level with prefabs has been spawned in this world"
        )
        raise LevelError([Problem("spawn_prefab", 0, 0, f"unknown prefab {describe(prefab)}; {hint}")])
    pose = {
        field: field.check(it) for field, it in ((POSITION, position), (ROTATION, rotation)) if it is not None
    }
    try:
        spawner = world.storage.scratch(_spawners)(library, prefab, json.dumps(as_data(overrides or {})))
        tails = [entry.name and entry.name.removeprefix(_COPY) for entry in spawner.outline.entries]
        if name is None and len(tails) > 1:
            stems = (f"{prefab}_{number}" for number in count())
            name = next(stem for stem in stems if not any(t is not None and stem + t in world for t in tails))
        with at_once(world), flat_forms(spawner.outline.flat):
            return spawner.spawn_copy(
                [None if None in (name, tail) else f"{name}{tail}" for tail in tails], pose
            )
    except LevelError as error:
        raise LevelError(_reworded(problem, prefab) for problem in error.problems) from None


def _spawners(world: World) -> Any:
    @lru_cache(maxsize=_REMEMBERED)
    def spawner(library: PrefabLibrary, prefab: str, overrides: str) -> Spawner:
        known = [kind for kind in world.storage.named_classes.values() if issubclass(kind, Component)]
        known.sort(key=lambda kind: kind.ecs_key == kind.ecs_level_key)  # a game's takes a library's name
        kinds = {kind.ecs_level_key: kind for kind in known}
        changes: dict[str, Any] = {"entities": [{"prefab": prefab, "name": _COPY, "repeat": None}]}
        for key, value in json.loads(overrides).items():
            first = key.partition(".")[0]
            of_member = first not in kinds and first not in OWN_KEYS and "." in key
            changes[f"{_COPY}{'_' if of_member else '.'}{key}"] = value
        shapes = ShapeStore(None)
        shapes.finished = dict(zip(library.shape_keys, library.shapes, strict=True))
        return Spawner(Outline(_document(library), changes), shapes, world, kinds)

    return spawner


@lru_cache(maxsize=8)
def _document(library: PrefabLibrary) -> Document:
    return Document(library.text, "")


def _reworded(problem: Problem, prefab: str) -> Problem:
    """In the caller's terms, since the lines and names are those of a level that nobody wrote."""
    message = problem.message.removeprefix("override entities: ")
    for made_up in (f"{_COPY}.", f"{_COPY}_"):
        message = message.replace(f"override {made_up}", "override ").replace(f"'{made_up}", "'")
    return Problem(f"prefab {describe(prefab)}", 0, 0, message)
