"""Turns a level's entries into entities, and gathers everything that is wrong with them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...ecs import App, Component, Entity, InvalidValueError, RigidBody, Transform
from ...ecs.batch import add_to_many
from ...ecs.fields.declaration import Field
from ...systems import Collider
from ..schema.colliders import MATERIAL, PART_KEYS, ColliderValidator
from ..schema.components import Reference, maker, settings_validator, validator_of
from ..schema.outline import OWN_KEYS, Entry, Outline
from ..schema.shapes import ShapeStore
from ..schema.validators import Fault, InvalidError, blame, built
from ..yaml.problems import KeyPath, LevelError, Problem, describe, suggest

_MAX_FAULTS = 200  # past this many, one slip has usually been copied, and reading on helps nobody
_COPY_NUMBER = re.compile(r"\{ *i *(?:([-+]) *([0-9]{1,9}) *)?\}")
# Entities that differ only in these keys are spawned together.
_INDIVIDUAL: dict[str, tuple[type[Component], tuple[str, ...]]] = {
    "transform": (Transform, ("position", "rotation")),
    "rigid_body": (RigidBody, ("velocity", "angular_velocity")),
}


class _Later(NamedTuple):
    """A component that differs from copy to copy, or that names entities and so has to wait for them."""

    kind: type[Component]
    arguments: dict[str, Any]
    names: tuple[str, ...]  # the keys that hold references


_Read = Component | _Later | None  # None stands for a component with a fault


class _Draft(NamedTuple):
    """An entity that exists, and what it is to be given."""

    entry: Entry
    entity: Entity
    shared: list[Component]
    own: dict[Field, Any]
    waiting: list[_Later]


class Spawner:
    """Spawns one level into one app. After a fault it carries on, to find the others."""

    def __init__(self, outline: Outline, shapes: ShapeStore, app: App) -> None:
        self.outline, self.world, self.kinds = outline, app.world, app.components
        self.faults: dict[Fault, None] = {}
        self.materials = {name: self._material(name) for name in outline.materials}
        self.colliders = [
            ColliderValidator(self.materials, shapes, dynamic=dynamic) for dynamic in (False, True)
        ]
        self._known: dict[tuple[str, bool, int | str], tuple[_Read, Any]] = {}
        self._unsound: set[int] = set()  # places in the file's list, of entities that are left bare
        self._items = {entry.name: entry.item for entry in outline.entries}

    def spawn(self) -> list[Entity]:
        """One entity for each entry. Raises LevelError, and then leaves the world half made."""
        self._apply_settings()
        self._check_unused_prefabs()
        entries = self.outline.entries
        entities = [self._new_entity(entry) for entry in entries]
        drafts = [self._draft(entry, entity) for entry, entity in zip(entries, entities, strict=True)]
        batches: dict[Any, list[_Draft]] = {}
        for draft in drafts:
            if draft.entry.item not in self._unsound:
                batches.setdefault((*map(id, draft.shared), *draft.own), []).append(draft)
        for batch in batches.values():
            self._fill(batch)
        for draft in drafts:
            if draft.waiting and draft.entry.item not in self._unsound:
                self._link(draft)
        if self.faults or self.outline.problems:
            raise self._error()
        return entities

    def read_colliders(self) -> None:
        """Make the shapes that `spawn` would make, and no more."""
        for entry in self.outline.entries:
            if value := entry.keys.get("collider"):
                self._read("collider", value, is_dynamic(entry), entry)

    def _error(self, *more: Problem) -> LevelError:
        return LevelError([*self.outline.problems, *map(self.outline.placed, self.faults), *more])

    def _note(self, faults: list[Fault]) -> None:
        self.faults.update(dict.fromkeys(faults))
        if len(self.faults) >= _MAX_FAULTS:
            raise self._error(Problem(self.outline.document.name, 0, 0, "there may be more; fix these first"))

    def _material(self, name: str) -> dict[str, Any]:
        try:
            return MATERIAL.read(self.outline.materials[name])
        except InvalidError as error:
            self._note(error.under("materials", name))
            return {}

    def _apply_settings(self) -> None:
        try:
            for name, value in settings_validator().read(self.outline.data.get("settings")).items():
                setattr(self.world.settings, name, value)
        except InvalidError as error:
            self._note(error.under("settings"))
        except ValueError as error:
            self._note(InvalidError([blame(error, ())]).under("settings"))

    def _check_unused_prefabs(self) -> None:
        for name in self.outline.unused_prefabs():
            for key, value in self.outline.prefab(name, ()).items():
                if key not in OWN_KEYS and value is not False:
                    try:
                        self._parse(key, value, dynamic=False)
                    except InvalidError as error:
                        self._note(
                            [fault for fault in error.under("prefabs", name, key) if not fault.omission]
                        )

    def _draft(self, entry: Entry, entity: Entity) -> _Draft:
        draft = _Draft(entry, entity, [], {}, [])
        for key, value in entry.keys.items():
            if key in OWN_KEYS or value is False:
                continue
            if key in _INDIVIDUAL and type(value) is dict and value.get("kind") != "static":
                value = self._take_own_values(key, value, draft)
            read = self._read(key, value, key == "collider" and is_dynamic(entry), entry)
            if isinstance(read, _Later) and not read.names:
                read = self._finish(read, entry)
            if isinstance(read, _Later):
                draft.waiting.append(read)
            elif read is None:
                self._unsound.add(entry.item)
            else:
                draft.shared.append(read)
        return draft

    def _take_own_values(self, key: str, value: dict[str, Any], draft: _Draft) -> dict[str, Any] | None:
        """Move the pose or the velocities into the draft, and return the keys that are left."""
        kind, names = _INDIVIDUAL[key]
        own = {name: item for name, item in value.items() if name in names}
        try:
            for name, item in validator_of(kind).read(own).items():
                draft.own[kind.ecs_fields[name]] = item
        except InvalidError as error:
            self._note(error.under("entities", draft.entry.item, key))
            self._unsound.add(draft.entry.item)
        return None if len(own) == len(value) else {name: value[name] for name in value if name not in own}

    def _read(self, key: str, value: Any, dynamic: bool, entry: Entry) -> _Read:
        """Copies and prefabs share their mappings, and generated levels repeat themselves: read each once."""
        by_identity = key, dynamic, id(value)
        if by_identity in self._known:
            return self._known[by_identity][0]
        by_content = key, dynamic, repr(value)
        read = None
        try:
            if by_content not in self._known:
                self._known[by_content] = self._parse(key, value, dynamic=dynamic), value
            read = self._known[by_content][0]
        except InvalidError as error:
            self._note(error.under("entities", entry.item, key))
        if read is not None or (entry.copy is not None and isinstance(value, dict)):
            self._known[by_identity] = read, value  # kept, so that nothing else gets its id
        return read

    def _parse(self, key: str, value: Any, *, dynamic: bool) -> Component | _Later:
        kind = self.kinds.get(key)
        if kind is None:
            raise InvalidError([Fault((), f"unknown key {describe(key)}; {self._hint(key)}", True)])
        if kind is Collider:
            return self.colliders[dynamic].read(value)
        arguments = validator_of(kind).read(None if value is True else value)
        names = tuple(name for name, item in arguments.items() if next(_references(item), None))
        if names or any(name in arguments for name in getattr(kind, "_level_points", ())):
            return _Later(kind, arguments, names)
        return built(maker(kind), arguments)

    def _hint(self, key: str) -> str:
        homes = [
            name
            for name, kind in self.kinds.items()
            if key in (PART_KEYS if kind is Collider else validator_of(kind).keys)
        ]
        if homes:
            return f"it belongs under {' or '.join(homes[:3])}: check the indentation"
        hint = suggest(key, [*OWN_KEYS, *self.kinds])
        return hint if hint.endswith("?") else f"{hint}; a component of your own needs its plugin (--plugin)"

    def _new_entity(self, entry: Entry) -> Entity:
        leaving = self.world.storage.slots.pending_despawns
        if entry.name is None or entry.name not in self.world or self.world[entry.name].id in leaving:
            return self.world.spawn(name=entry.name)
        if not self.outline.problems:  # or else it may be a repeated name, which has been told
            self._note(
                [Fault(("entities", entry.item, "name"), f"{describe(entry.name)} is already in the world")]
            )
        return self.world.spawn()

    def _fill(self, batch: list[_Draft]) -> None:
        """Give their components to entities that differ only in their own values."""
        each = {field: [draft.own[field] for draft in batch] for field in batch[0].own}
        try:
            add_to_many(self.world, [draft.entity for draft in batch], batch[0].shared, each)
        except ValueError as error:
            for entry in {draft.entry.item: draft.entry for draft in batch}.values():
                self._refused(entry, error)

    def _refused(self, entry: Entry, error: ValueError, kind: type[Component] | None = None) -> None:
        owner = error.owner if isinstance(error, InvalidValueError) else ""
        owners = [key for key in entry.keys if key in self.kinds and self.kinds[key].__name__ == owner]
        path: KeyPath = ("entities", entry.item, *(owners[:1] or ([kind.ecs_key] if kind else [])))
        given = entry.keys.get(str(path[-1]))
        self._note(InvalidError([blame(error, given if isinstance(given, dict) else ())]).under(*path))
        self._unsound.add(entry.item)

    def _link(self, draft: _Draft) -> None:
        entry = draft.entry
        for later in sorted(draft.waiting, key=lambda later: later.kind.ecs_key):
            if (component := self._finish(later, entry)) is not None:
                try:
                    draft.entity.add(component)
                except ValueError as error:
                    self._refused(entry, error, later.kind)

    def _finish(self, later: _Later, entry: Entry) -> Component | None:
        arguments, faults = dict(later.arguments), []
        for name in getattr(later.kind, "_level_points", ()) if entry.offset else ():
            if name in arguments:
                arguments[name] = _shifted(arguments[name], entry.offset)
        for name in later.names:
            try:
                arguments[name] = self._resolve(arguments[name], entry)
            except InvalidError as error:
                faults += error.under(name)
            except _FollowsFromAnotherError:
                return None
        try:
            if not faults:
                return built(maker(later.kind), arguments)
        except InvalidError as error:
            faults = error.faults
        self._note(InvalidError(faults).under("entities", entry.item, later.kind.ecs_key))
        self._unsound.add(entry.item)
        return None

    def _resolve(self, value: Any, entry: Entry) -> Any:
        if not isinstance(value, Reference):
            return tuple(self._resolve(item, entry) for item in value) if isinstance(value, tuple) else value
        name = value.name
        if entry.copy is not None:
            copy = entry.copy
            name = _COPY_NUMBER.sub(lambda found: str(copy + int(f"{found[1] or '+'}{found[2] or 0}")), name)
        if self._items.get(name) in self._unsound:
            raise _FollowsFromAnotherError
        if name in self.world:
            return self.world[name]
        if name != value.name:
            raise InvalidError(
                f"{describe(value.name)} names no entity for some copies; check the repeat's count"
            )
        if f"{name}_0" in self.world:
            hint = f'it is repeated, so name one copy, as in {name}_0, or in a repeat "{name}_{{i}}"'
        elif _COPY_NUMBER.search(name):
            hint = "{i} has a meaning only in an entity with a repeat"
        else:
            hint = suggest(name, (other.name for other in self.outline.entries if other.name))
        raise InvalidError(f"no entity is named {describe(name)}; {hint}")


class _FollowsFromAnotherError(Exception):
    """The entity that is named has a fault of its own, which would only be echoed here."""


def is_dynamic(entry: Entry) -> bool:
    body = entry.keys.get("rigid_body", False)
    return body is not False and not (isinstance(body, dict) and body.get("kind") in ("static", "kinematic"))


def _references(value: Any) -> Iterator[Reference]:
    if isinstance(value, Reference):
        yield value
    elif isinstance(value, tuple) and value and not isinstance(value[0], float):
        for item in value:
            yield from _references(item)


def _shifted(points: Any, offset: Any) -> tuple[Any, ...]:
    if points and not isinstance(points[0], tuple):
        return tuple(part + step for part, step in zip(points, offset, strict=True))
    return tuple(_shifted(point, offset) for point in points)
