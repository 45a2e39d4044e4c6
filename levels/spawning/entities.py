"""Turns a level's entries into entities, and gathers everything that is wrong with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, get_args

from ...ecs import Component, Entity, InvalidValueError, RigidBody, Transform, World
from ...ecs.batch import add_to_many
from ...ecs.fields.declaration import Field
from ...systems import Collider
from ...systems.hierarchy.component import link_as_built
from ...systems.hierarchy.tree import Pose
from ...systems.hierarchy.watcher import hierarchy_watcher
from ..importers.formats import ExtraKey
from ..schema.colliders import MATERIAL, PART_KEYS, Body, ColliderValidator
from ..schema.components import Reference, maker, settings_validator, validator_of
from ..schema.outline import Entry, Outline
from ..schema.sections import OWN_KEYS
from ..schema.shapes import ShapeStore
from ..schema.validators import Fault, InvalidError, Text, blame, built
from ..yaml.problems import KeyPath, LevelError, Problem, describe, suggest
from ..yaml.typed import as_one_of
from .frames import POSITION, ROTATION, Link, placed_keys, pose_of, turn_velocities, world_poses
from .members import PrefabMember
from .names import COPY_NUMBER, HOLDER, Names

_MAX_FAULTS = 200  # past this many, one slip has usually been copied, and reading on helps nobody
_NOT_DYNAMIC = ("static", "kinematic")
_NO_POSE = Transform()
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

    place: int
    entry: Entry
    entity: Entity
    shared: list[Component]
    own: dict[Field, Any]
    waiting: list[_Later]


class Spawner:
    """Spawns one level into one world. After a fault it carries on, to find the others."""

    def __init__(
        self, outline: Outline, shapes: ShapeStore, world: World, kinds: Mapping[str, type[Component]]
    ) -> None:
        self.outline, self.world, self.kinds = outline, world, kinds
        self.faults: dict[Fault, None] = {}
        self.materials = {name: self._material(name) for name in outline.materials}
        self.colliders = {body: ColliderValidator(self.materials, shapes, body) for body in get_args(Body)}
        self._known: dict[tuple[str, Body, int | str], tuple[_Read, Any]] = {}
        self._told = set(outline.warnings)
        self._unsound: set[int] = set()  # the items of entities that are left bare
        self._names = Names(outline.entries)
        self._entities: list[Entity] = []  # for each entry
        self._poses: dict[Entity, Pose] = {}  # of those that are relative, and their bases

    def spawn(self) -> list[Entity]:
        """One entity for each entry. Raises LevelError, and then leaves the world half made."""
        self._apply_settings()
        self._check_unused_prefabs()
        self._entities = [self._new_entity(entry.name, entry) for entry in self.outline.entries]
        self._build({})
        return self._entities

    def spawn_copy(self, names: list[str | None], pose: dict[Field, Any]) -> Entity:
        """As often as wanted: the entries under these names, with the first at this pose, and no settings."""
        self._entities = []
        try:
            for name, entry in zip(names, self.outline.entries, strict=True):
                self._entities.append(self._new_entity(name, entry))
            self._build(pose)
        except BaseException:
            for entity in reversed(self._entities):
                entity.despawn()
            self.faults, self._unsound, self._known = {}, set(), {}
            raise
        return self._entities[0]

    def _build(self, pose: dict[Field, Any]) -> None:
        drafts = [self._draft(place, entry) for place, entry in enumerate(self.outline.entries)]
        if pose:
            _give_transform(drafts[0])
            drafts[0].own.update(pose)
        parents = self._place(drafts)
        batches: dict[Any, list[_Draft]] = {}
        for draft in drafts:
            if draft.entry.item not in self._unsound:
                batches.setdefault((*map(id, draft.shared), *draft.own), []).append(draft)
        for batch in batches.values():
            self._fill(batch)
        if parents:
            self._adopt(parents)
        for draft in drafts:
            if draft.waiting and draft.entry.item not in self._unsound:
                self._link(draft)
        if self.faults or self.outline.problems:
            raise self._error()

    def _place(self, drafts: list[_Draft]) -> dict[Entity, Link]:
        """Put relative poses and velocities in the world's frame. Returns the children, parents first."""
        links: dict[Entity, Link] = {}
        children: set[Entity] = set()
        for draft in drafts:
            entry = draft.entry
            if entry.keys.get("parent") not in (None, False) and (parent := self._parent(entry)):
                links[draft.entity] = Link(entry, parent, pose_of(draft.own))
                children.add(draft.entity)
            elif entry.holder is not None:
                links[draft.entity] = Link(entry, self._entities[entry.holder], pose_of(draft.own))
        if not links:
            return {}
        by_entity = {draft.entity: draft for draft in drafts}
        try:
            self._poses = world_poses(links, {entity: draft.own for entity, draft in by_entity.items()})
        except InvalidError as error:
            self._note(error.faults)
            raise self._error() from None
        for entity in {each for child in children for each in (child, links[child].base)} & by_entity.keys():
            _give_transform(by_entity[entity])
        for entity, link in links.items():
            own, (position, rotation) = by_entity[entity].own, self._poses[entity]
            own[POSITION], own[ROTATION] = tuple(position), tuple(rotation)
            if frame := self._frame(link.entry):
                turn_velocities(own, frame)
        return {entity: links[entity] for entity in self._poses if entity in children}

    def _parent(self, entry: Entry) -> Entity | None:
        try:
            return self._resolve(Reference(Text().read(entry.keys["parent"])), entry, None)
        except InvalidError as error:
            self._note(error.under(*entry.path, "parent"))
        except _FollowsFromAnotherError:
            pass
        self._unsound.add(entry.item)
        return None

    def _frame(self, entry: Entry) -> Pose | None:
        """The pose of its holder."""
        return None if entry.holder is None else self._poses.get(self._entities[entry.holder])

    def _adopt(self, children: dict[Entity, Link]) -> None:
        with hierarchy_watcher(self.world).in_bulk():
            for child, (entry, parent, (position, rotation)) in children.items():
                try:
                    if not self.faults:
                        child.add(link_as_built(parent, tuple(position), tuple(rotation)))
                except ValueError as error:
                    self._note([Fault((*entry.path, "parent"), getattr(error, "reason", str(error)))])

    def read_colliders(self) -> None:
        """Make the shapes that `spawn` would make, and no more."""
        for place, entry in enumerate(self.outline.entries):
            if value := entry.keys.get("collider"):
                self._read("collider", value, self._asked_of_collider(place, entry), entry)

    def _asked_of_collider(self, place: int, entry: Entry) -> Body:
        """A child's collider is part of its root's body."""
        return _body_of(entry if is_dynamic(entry) or "parent" not in entry.keys else self._names.root(place))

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
            self._check_keys(self.outline.prefab(name, ()), ("prefabs", name))

    def _check_keys(self, keys: dict[str, Any], path: KeyPath) -> None:
        for key, value in keys.items():
            if key == "entities" and isinstance(value, list):
                for place, member in enumerate(value):
                    self._check_keys(self.outline.inherited(member, (*path, key, place)), (*path, key, place))
            elif key not in OWN_KEYS and value is not False:
                try:
                    self._parse(key, value, "not dynamic")
                except InvalidError as error:
                    self._note([fault for fault in error.under(*path, key) if not fault.omission])

    def _draft(self, place: int, entry: Entry) -> _Draft:
        draft = _Draft(place, entry, self._entities[place], [], {}, [])
        if entry.holder is not None:
            draft.waiting.append(_Later(PrefabMember, {"holder": self._entities[entry.holder]}, ()))
        for key, value in entry.keys.items():
            if key in OWN_KEYS or value is False:
                continue
            if key == "appearance" and key not in self.kinds and self.outline.importing(entry.path):
                continue
            if isinstance(key, ExtraKey) and key not in self.kinds:
                message = f"the custom property {describe(key)} is ignored; {self._hint(key)}"
                if (
                    problem := self.outline.problem((*entry.path, key), message, warning=True)
                ) not in self._told:
                    self._told.add(problem)
                    self.outline.warnings.append(problem)
                continue
            if key in _INDIVIDUAL and type(value) is dict and _kind_of(value) != "static":
                value = self._take_own_values(key, value, draft)
            body = self._asked_of_collider(place, entry) if key == "collider" else "not dynamic"
            read = self._read(key, value, body, entry)
            if isinstance(read, _Later) and not read.names and entry.holder is None:
                read = self._finish(read, draft)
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
            self._note(error.under(*draft.entry.path, key))
            self._unsound.add(draft.entry.item)
        return None if len(own) == len(value) else {name: value[name] for name in value if name not in own}

    def _read(self, key: str, value: Any, body: Body, entry: Entry) -> _Read:
        """Copies and prefabs share their mappings, and generated levels repeat themselves: read each once."""
        by_identity = key, body, id(value)
        if by_identity in self._known:
            return self._known[by_identity][0]
        by_content = key, body, repr(value)
        read = None
        try:
            if by_content not in self._known:
                self._known[by_content] = self._parse(key, value, body), value
            read = self._known[by_content][0]
        except InvalidError as error:
            self._note(error.under(*entry.path, key))
        if read is not None or (entry.copy is not None and isinstance(value, dict)):
            self._known[by_identity] = read, value  # kept, so that nothing else gets its id
        return read

    def _parse(self, key: str, value: Any, body: Body) -> Component | _Later:
        kind = self.kinds.get(key)
        if kind is None:
            raise InvalidError([Fault((), f"unknown key {describe(key)}; {self._hint(key)}", True)])
        if kind is Collider:
            return self.colliders[body].read(value)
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

    def _new_entity(self, name: str | None, entry: Entry) -> Entity:
        leaving = self.world.storage.slots.pending_despawns
        if name is None or name not in self.world or self.world[name].id in leaving:
            return self.world.spawn(name=name)
        if not self.outline.problems:  # or else it may be a repeated name, which has been told
            self._note([Fault((*entry.path, "name"), f"{describe(name)} is already in the world")])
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
        path: KeyPath = (*entry.path, *(owners[:1] or ([kind.ecs_level_key] if kind else [])))
        given = entry.keys.get(str(path[-1]))
        self._note(InvalidError([blame(error, given if isinstance(given, dict) else ())]).under(*path))
        self._unsound.add(entry.item)

    def _link(self, draft: _Draft) -> None:
        entry = draft.entry
        for later in sorted(draft.waiting, key=lambda later: later.kind.ecs_key):
            if (component := self._finish(later, draft)) is not None:
                try:
                    draft.entity.add(component)
                except ValueError as error:
                    self._refused(entry, error, later.kind)

    def _finish(self, later: _Later, draft: _Draft) -> Component | None:
        entry, faults = draft.entry, []
        arguments = placed_keys(later.kind, later.arguments, entry.offset, self._frame(entry))
        for name in later.names:
            try:
                arguments[name] = self._resolve(arguments[name], entry, draft.place)
            except InvalidError as error:
                faults += error.under(name)
            except _FollowsFromAnotherError:
                return None
        try:
            if not faults:
                return built(maker(later.kind), arguments)
        except InvalidError as error:
            faults = error.faults
        self._note(InvalidError(faults).under(*entry.path, later.kind.ecs_level_key))
        self._unsound.add(entry.item)
        return None

    def _resolve(self, value: Any, entry: Entry, own_place: int | None) -> Any:
        """With `own_place`, the entry can name its own members."""
        if not isinstance(value, Reference):
            many = isinstance(value, tuple)
            return tuple(self._resolve(item, entry, own_place) for item in value) if many else value
        name = self._names.numbered(value.name, entry)
        place = self._names.find(name, entry, own_place)
        if place is None and name not in self.world:
            place = self._names.find(as_one_of(name, self._names.visible(entry)), entry, own_place)
        if place is not None:
            if self.outline.entries[place].item in self._unsound:
                raise _FollowsFromAnotherError
            return self._entities[place]
        if name in self.world:
            return self.world[name]
        visible = self._names.visible(entry)
        if name != value.name:
            raise InvalidError(
                f"{describe(value.name)} names no entity for some copies; check the repeat's count"
            )
        if name == HOLDER:
            hint = "it has a meaning only within another entity's `entities`"
        elif f"{name}_0" in visible or f"{name}_0" in self.world:
            hint = f'it is repeated, so name one copy, as in {name}_0, or in a repeat "{name}_{{i}}"'
        elif COPY_NUMBER.search(name):
            hint = "{i} has a meaning only in an entity with a repeat"
        else:
            hint = suggest(name, visible)
        raise InvalidError(f"no entity is named {describe(name)}; {hint}")


class _FollowsFromAnotherError(Exception):
    """The entity that is named has a fault of its own, which would only be echoed here."""


def is_dynamic(entry: Entry) -> bool:
    body = entry.keys.get("rigid_body", False)
    return body is not False and not (isinstance(body, dict) and _kind_of(body) in _NOT_DYNAMIC)


def _kind_of(body: dict[str, Any]) -> Any:
    return as_one_of(body.get("kind"), _NOT_DYNAMIC)


def _body_of(entry: Entry) -> Body:
    if not is_dynamic(entry):
        return "not dynamic"
    body = entry.keys["rigid_body"]
    return "given a mass" if isinstance(body, dict) and body.get("mass") is not None else "weighed"


def _references(value: Any) -> Iterator[Reference]:
    if isinstance(value, Reference):
        yield value
    elif isinstance(value, tuple) and value and not isinstance(value[0], float):
        for item in value:
            yield from _references(item)


def _give_transform(draft: _Draft) -> None:
    if not any(isinstance(component, Transform) for component in draft.shared):
        draft.shared.append(_NO_POSE)
