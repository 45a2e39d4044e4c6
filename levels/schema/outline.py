"""The part of a level that needs no app: its sections, and its entities after prefabs and repeats."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..yaml.problems import KeyPath, LevelError, Problem, describe, suggest
from ..yaml.reading import MAX_DEPTH, Document
from ..yaml.typed import as_flag, as_number, as_one_of
from .flat import flat_forms
from .merging import merge_keys
from .overrides import assign
from .poses import POSE
from .sections import FORMAT, OWN_KEYS, REPEAT, SECTIONS
from .shapes import ShapeStore
from .validators import Fault, InvalidError, Text

MAX_ENTITIES = 1_000_000  # a few gigabytes with their contacts

_Point = tuple[float, float, float]


class Entry(NamedTuple):
    """One entity to spawn. `keys` holds its components as the file gives them."""

    name: str | None
    keys: dict[str, Any]
    item: int  # one number for all the copies of what is written at `path`
    path: KeyPath
    local: str | None  # its name within its list
    holder: int | None = None  # among the entries, the place of the one whose `entities` list it
    copy: int | None = None  # within a repeat
    offset: _Point | None = None  # from the first copy, m; already added to the transform


class Outline:
    """Raises LevelError where the level's frame is unsound. Lesser faults wait in `problems`, so that they
    can be told together with those of the components."""

    def __init__(
        self, document: Document, overrides: Mapping[str, Any], shapes: ShapeStore | None = None
    ) -> None:
        self.document, self._shapes = document, shapes or ShapeStore(None)
        self.warnings: list[Problem] = []
        self._imported: dict[KeyPath, list[Any]] = {}  # the members of each entity that has a `file`
        self.problems: list[Problem] = []
        self._overridden: dict[KeyPath, str] = {}
        self._ancestry: dict[int, tuple[str, ...]] = {}  # each item's prefab, then that prefab's, and so on
        self._resolved: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {}
        self._items: dict[KeyPath, int] = {}
        self._member_prefabs: set[str] = set()
        self.data = self._top()
        by_entity = self._override_sections(overrides)
        self._check_format()
        self.materials: dict[str, Any] = self._section("materials", dict)
        self.prefabs: dict[str, Any] = self._section("prefabs", dict)
        self.expect: list[Any] = self._section("expect", list)
        self.name, self.description = (self._text(self.data, (key,)) for key in ("name", "description"))
        for name in self.prefabs:
            self.prefab(name, ("prefabs", name))
        settings = self.data.get("settings")
        self.flat = isinstance(settings, dict) and str(settings.get("dimensions")).strip() == "2"
        with flat_forms(self.flat):
            self.entries = self._expand(self._section("entities", list), by_entity)

    def problem(self, path: KeyPath, message: str, *, at_key: bool = False, warning: bool = False) -> Problem:
        """A problem placed where the value at `path` was written: in the entity, a prefab or an override."""
        if (holder := self.importing(path)) is not None and self.document.reach(path) < len(holder) + 2:
            name = self._imported[holder][int(path[len(holder) + 1])].get("name")
            return self.problem((*holder, "file"), f"{describe(name)}: {message}", warning=warning)
        places = [path]
        if len(path) > 2 and path[0] == "entities" and isinstance(path[1], int):
            places += [("prefabs", name, *path[2:]) for name in self._ancestry.get(path[1], ())]
        elif len(path) > 2 and path[0] == "prefabs" and path[1] in self._resolved:
            places += [("prefabs", name, *path[2:]) for name in self._resolved[str(path[1])][1]]
        nearest = max(places, key=self.document.reach)
        in_file = self.document.reach(nearest) == len(nearest)
        for place in places[: places.index(nearest) + 1] if in_file else places:
            steps = tuple(map(str, place))
            for changed, key in self._overridden.items():
                shared = min(len(changed), len(steps))
                if changed[:shared] == steps[:shared] and (len(changed) <= len(steps) or not in_file):
                    return Problem(self.document.name, 0, 0, f"override {key}: {message}", warning)
        return self.document.problem(nearest, message, at_key=at_key, warning=warning)

    def importing(self, path: KeyPath) -> KeyPath | None:
        """The path of the entity whose `file` gave the member that `path` lies in, if there is one."""
        inside = (
            at
            for at in self._imported
            if len(path) > len(at) + 1 and path[: len(at) + 1] == (*at, "entities")
        )
        return next(inside, None)

    def with_files(self, keys: Any, path: KeyPath) -> Any:
        """An entity's keys with what its `file` holds, and its members' too, so that they need no file."""
        if not isinstance(keys, dict):
            return keys
        if keys.get("file") is not None:
            keys = {key: value for key, value in self._import(keys, path).items() if key != "file"}
        if isinstance(members := keys.get("entities"), list) and len(path) < MAX_DEPTH:
            return keys | {
                "entities": [self.with_files(m, (*path, "entities", k)) for k, m in enumerate(members)]
            }
        return keys

    def _import(self, keys: dict[str, Any], path: KeyPath) -> dict[str, Any]:
        """Its own members come first, each laid over the imported one of that name."""
        try:
            imported = self._shapes.import_file(keys["file"])
        except ValueError as error:
            self._report((*path, "file"), f"file: {error}")
            return keys
        self.warnings += [self.problem((*path, "file"), text, warning=True) for text in imported.warnings]
        members, own = list(imported.keys.get("entities", ())), keys.get("entities") or []
        if not isinstance(own, list):
            return keys
        named = {member.get("name"): member for member in members}
        first = [
            merge_keys(named.pop(str(name)), each)
            if isinstance(each, dict) and (name := each.get("name")) and str(name) in named
            else each
            for each in own
        ]
        members = [*first, *(member for member in members if member.get("name") in named)]
        self._imported[path] = members
        return merge_keys(imported.keys, keys) | {"entities": members}

    def placed(self, fault: Fault, *, warning: bool = False) -> Problem:
        """The problem for a fault whose path starts at the top of the level; it names the nearest key."""
        keys = [step for step in fault.path if isinstance(step, str)]
        if fault.message.startswith("unknown key"):
            keys = keys[:-1]
        named = not keys or keys[-1] == "entities" or fault.message.startswith(f"{keys[-1]} ")
        message = fault.message if named else f"{keys[-1]}: {fault.message}"
        return self.problem(fault.path, message, at_key=fault.at_key, warning=warning)

    def prefab(self, name: str, asked_at: KeyPath, chain: tuple[str, ...] = ()) -> dict[str, Any]:
        """A prefab's keys laid over those of its own prefab."""
        if name in self._resolved:
            return self._resolved[name][0]
        if name in chain:
            self._report(asked_at, f"these prefabs form a cycle: {' -> '.join((*chain, name))}; break it")
        elif len(chain) >= MAX_DEPTH:
            self._report(asked_at, f"prefabs build on each other deeper than the limit of {MAX_DEPTH}")
        elif name not in self.prefabs:
            self._report(asked_at, f"unknown prefab {describe(name)}; {suggest(name, self.prefabs)}")
        else:
            self._resolved[name] = self._inherit(self.prefabs[name] or {}, ("prefabs", name), (*chain, name))
            return self._resolved[name][0]
        return {}

    def inherited(self, keys: Any, path: KeyPath) -> dict[str, Any]:
        """An entity's keys laid over its prefab's, without the `entities` of that prefab."""
        merged = self._inherit({} if keys is None else keys, path, ())[0]
        return {key: value for key, value in merged.items() if key != "entities" or key in (keys or ())}

    def unused_prefabs(self) -> list[str]:
        used = {name for ancestry in set(self._ancestry.values()) for name in ancestry}
        return [name for name in self.prefabs if name not in used and name not in self._member_prefabs]

    def _report(self, path: KeyPath, message: str, *, at_key: bool = False) -> None:
        self.problems.append(self.problem(path, message, at_key=at_key))

    def _fatal(self, path: KeyPath, message: str) -> LevelError:
        return LevelError([*self.problems, self.problem(path, message)])

    def _top(self) -> dict[str, Any]:
        data = self.document.data
        if not isinstance(data, dict):
            found = "this file is empty" if data is None else f"this file holds {describe(data)}"
            raise self._fatal(
                (), f"{found}, but a level is a mapping with 'entities:'; `polhode new` writes one"
            )
        for key in data:
            if key not in SECTIONS and not key.startswith(("x-", "$")):
                self._report((key,), f"unknown key {describe(key)}; {suggest(key, SECTIONS)}", at_key=True)
        return data

    def _check_format(self) -> None:
        given = as_number(self.data.get("format"))
        if type(given) in (int, float) and given > FORMAT:  # type: ignore[operator]
            message = (
                f"format {given} is newer than format {FORMAT}, which this Polhode reads; upgrade Polhode"
            )
            raise LevelError([self.problem(("format",), message)])  # the rest may mean anything
        if given is not None and (given is True or given != FORMAT):
            self._report(("format",), f"format must be {FORMAT}, not {describe(given)}")

    def _section(self, key: str, kind: type) -> Any:
        value = self.data.get(key)
        if value is None or isinstance(value, kind):
            return value or kind()
        wanted = (
            "a list, each item starting with '- '" if kind is list else "a mapping from names to their keys"
        )
        raise self._fatal((key,), f"{key} must be {wanted}, not {describe(value)}")

    def _text(self, keys: dict[str, Any], path: KeyPath) -> str | None:
        """A name is text however it is spelt: `name: 1.10` is not the number 1.1."""
        value = keys.get(str(path[-1]))
        if value is None or isinstance(value, str):
            return value or None
        overridden = tuple(map(str, path)) in self._overridden
        try:
            return (None if overridden else self.document.spelling(path)) or Text().read(value)
        except InvalidError as error:
            self.problems += map(self.placed, error.under(*path))
            return None

    def _override(self, data: Any, base: KeyPath, key: str, steps: str, value: Any) -> Any:
        try:
            data, path = assign(data, steps.split("."), value)
        except InvalidError as error:
            self.problems.append(
                Problem(self.document.name, 0, 0, f"override {key}: {error.faults[0].message}")
            )
        else:
            self._overridden[tuple(map(str, base + path))] = key
        return data

    def _override_sections(self, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """Apply the overrides that start with a section's name, and return those that name an entity."""
        rest = {}
        for key, value in overrides.items():
            first, _, tail = key.partition(".")
            if first in SECTIONS and not (
                first == "entities" and tail and not tail.split(".")[0].isdecimal()
            ):
                self.data = self._override(self.data, (), key, key, value)
            else:
                rest[key] = value
        return rest

    def _override_entity(self, keys: Any, name: str | None, path: KeyPath, waiting: dict[str, Any]) -> Any:
        for key in list(waiting) if name else ():
            if (short := key.removeprefix("entities.")).startswith(f"{name}."):
                steps = short.removeprefix(f"{name}.")
                if not steps.partition(".")[0].isdecimal():  # or it is for one of Blender's, as "Cube.001"
                    keys = self._override(keys, path, key, steps, waiting.pop(key))
        return keys

    def _inherit(
        self, keys: Any, path: KeyPath, chain: tuple[str, ...]
    ) -> tuple[dict[str, Any], tuple[str, ...]]:
        if not isinstance(keys, dict):
            self._report(
                path, f"expected a mapping of components, such as 'collider:', found {describe(keys)}"
            )
            return {}, ()
        if any(type(value) is str for key, value in keys.items() if key not in OWN_KEYS):
            keys = {key: value if key in OWN_KEYS else as_flag(value) for key, value in keys.items()}
        if "prefab" not in keys or (parent := self._text(keys, (*path, "prefab"))) is None:
            return keys, ()
        parent = parent if parent in self.prefabs else as_one_of(parent, self.prefabs)
        base = self.prefab(parent, (*path, "prefab"), chain)
        # `rigid_body:` with nothing after it asks for the component; it does not wipe the prefab's.
        own = {
            key: value
            for key, value in keys.items()
            if value is not None or key not in base or key in OWN_KEYS
        }
        return merge_keys(base, own), (parent, *self._resolved.get(parent, ({}, ()))[1])

    def _expand(self, items: list[Any], waiting: dict[str, Any]) -> list[Entry]:
        entries: list[Entry] = []
        groups = self._add_entries(entries, items, (), waiting)
        names = self._check_names(entries) | {entry.name: entry for entry in groups if entry.name}
        for key in waiting:
            first, dot, _ = key.removeprefix("entities.").partition(".")
            hint = suggest(first, [*SECTIONS[3:6], *names])
            fault = f"no entity or section is named {describe(first)}; {hint}"
            fault = fault if dot or first not in names else "name a component and a key too"
            self.problems.append(Problem(self.document.name, 0, 0, f"override {key}: {fault}"))
        return entries

    def _add_entries(
        self, entries: list[Entry], items: list[Any], holders: tuple[int, ...], waiting: dict[str, Any]
    ) -> list[Entry]:
        """Append a list's entities, each followed by its members. Returns one for each of its items."""
        groups, total = [], len(entries)
        for place, keys in enumerate(items):
            entry = self._entry(keys, place, entries[holders[-1]] if holders else None, waiting)
            repeat = self._repeat(entry.keys, entry.path)
            total += math.prod(repeat[0]) if repeat else 1
            self._check_count(total, entry)
            groups.append((entry._replace(holder=holders[-1]) if holders else entry, repeat))
        for entry, repeat in groups:
            start = len(entries)
            for copy in self._copies(entry, repeat[0], repeat[1], waiting) if repeat else (entry,):
                entries.append(copy)
                if copy.keys.get("entities") is not None and self._has_members(copy, entries, holders):
                    self._add_entries(entries, copy.keys["entities"], (*holders, len(entries) - 1), waiting)
                    if repeat and copy.copy == 0:
                        self._check_count(start + (len(entries) - start) * math.prod(repeat[0]), entry)
        return [entry for entry, _ in groups]

    def _entry(self, keys: Any, place: int, holder: Entry | None, waiting: dict[str, Any]) -> Entry:
        path = (*(holder.path if holder else ()), "entities", place)

        def full(local: str | None) -> str | None:
            return (
                local
                if holder is None or keeps_names(holder)
                else local and holder.name and f"{holder.name}_{local}"
            )

        name = full(self._text(keys, (*path, "name"))) if isinstance(keys, dict) else None
        if waiting and (key := f"{name}.prefab") in waiting:
            keys = self._override(keys, path, key, "prefab", waiting.pop(key))
        keys, ancestry = self._inherit({} if keys is None else keys, path, ())
        if holder is None:
            self._ancestry[place] = ancestry
        else:
            self._member_prefabs.update(ancestry)
        if waiting:
            keys = self._override_entity(keys, name, path, waiting)
        if keys.get("file") is not None:
            keys = self._import(keys, path)
        local = self._text(keys, (*path, "name"))
        return Entry(full(local), keys, self._items.setdefault(path, len(self._items)), path, local)

    def _has_members(self, entry: Entry, entries: list[Entry], holders: tuple[int, ...]) -> bool:
        members, path = entry.keys["entities"], (*entry.path, "entities")
        if not isinstance(members, list):
            self._report(
                path, f"entities must be a list, each item starting with '- ', not {describe(members)}"
            )
        elif len(holders) >= MAX_DEPTH or any(entries[k].keys["entities"] is members for k in holders):
            self._report(path, "this prefab is among its own entities; break the cycle")
        else:
            return True
        return False

    def _check_count(self, total: int, entry: Entry) -> None:
        if total > MAX_ENTITIES:
            raise self._fatal((*entry.path, "repeat"), f"this passes the limit of {MAX_ENTITIES:,} entities")

    def _repeat(self, keys: dict[str, Any], path: KeyPath) -> tuple[tuple[int, ...], _Point] | None:
        if keys.get("repeat") is None:
            return None
        try:
            repeat = REPEAT.read(keys["repeat"])
        except InvalidError as error:
            self.problems += map(self.placed, error.under(*path, "repeat"))
            return None
        count = repeat["count"]
        return count if isinstance(count, tuple) else (count,), repeat.get("step", (0.0, 0.0, 0.0))

    def _copies(
        self, entry: Entry, count: tuple[int, ...], step: _Point, waiting: dict[str, Any]
    ) -> Iterator[Entry]:
        transform = entry.keys.get("transform")
        try:
            start = POSE.read(transform).get("position", (0.0, 0.0, 0.0))
        except InvalidError:
            start = None  # told when the components are read
        for copy, (i, j, k) in enumerate(_cells(count)):
            offset = (i * step[0], j * step[1], k * step[2])
            name, keys = entry.name and f"{entry.name}_{copy}", entry.keys
            if start is not None:
                position = [start[0] + offset[0], start[1] + offset[1], start[2] + offset[2]]
                keys = keys | {"transform": (transform or {}) | {"position": position}}
            if waiting:
                keys = self._override_entity(keys, name, entry.path, waiting)
            local = entry.local and f"{entry.local}_{copy}"
            yield Entry(name, keys, entry.item, entry.path, local, entry.holder, copy, offset)

    def _check_names(self, entries: list[Entry]) -> dict[str, Entry]:
        named: dict[str, Entry] = {}
        told = set()
        for entry in entries:
            if (
                entry.name
                and (first := named.setdefault(entry.name, entry)) is not entry
                and entry.item not in told
            ):
                told.add(entry.item)
                line = self.problem(first.path, "").line
                message = f"the name {describe(entry.name)} is already used on line {line}; names must differ"
                self.problems.append(self.problem((*entry.path, "name"), message))
        return named


def keeps_names(holder: Entry) -> bool:
    """Whether its members have their own names in the world: those of a `file` with no name do."""
    return holder.name is None and holder.copy is None and holder.holder is None and "file" in holder.keys


def _cells(count: tuple[int, ...]) -> Iterator[tuple[int, int, int]]:
    if 0 in count:
        return iter(())
    if len(count) == 1:
        return ((i, i, i) for i in range(count[0]))
    return ((i, j, k) for k, j, i in itertools.product(*map(range, reversed(count))))
