"""What is legal in a level, but seldom meant."""

from __future__ import annotations

from collections.abc import Iterator

from ..ecs import Entity, World
from ..geometry import Mesh
from ..systems import Collider, deep_overlaps
from ._outline import Entry, Outline
from ._problems import Problem
from ._spawning import is_dynamic


def warnings_of(outline: Outline, world: World, entities: list[Entity]) -> list[Problem]:
    """`entities` holds one for each of the outline's entries, just spawned."""
    entries = dict(zip(entities, outline.entries, strict=True))
    found = dict.fromkeys([*_repairs(outline, entries), *_overlaps(outline, world, entries)])
    return sorted(found, key=lambda problem: (problem.line, problem.column))


def _repairs(outline: Outline, entries: dict[Entity, Entry]) -> Iterator[Problem]:
    for entity, entry in entries.items():
        if not entry.copy and is_dynamic(entry) and Collider in entity:
            for index, part in enumerate(entity[Collider].parts):
                for repair in part.shape.repairs if isinstance(part.shape, Mesh) else ():
                    path = ("entities", entry.item, "collider", index)
                    yield outline.problem(path, f"to weigh this mesh, {repair}", warning=True)


def _overlaps(outline: Outline, world: World, entries: dict[Entity, Entry]) -> Iterator[Problem]:
    """One for each two items of the file, however many copies they repeat into."""
    told = set()
    for a, b, depth in deep_overlaps(world):
        if a in entries and b in entries and (items := (entries[a].item, entries[b].item)) not in told:
            told.add(items)
            path = ("entities", items[1])
            line = outline.problem(("entities", items[0]), "").line
            other = repr(a.name) if a.name else f"the entity on line {line}"
            message = (
                f"{repr(b.name) if b.name else 'this entity'} starts {depth:.3g} m inside {other}, and they "
                "will be pushed apart: move one, or put them on layers that do not collide"
            )
            yield outline.problem(path, message, warning=True)
