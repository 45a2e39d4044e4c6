"""What is legal in a level, but seldom meant."""

from __future__ import annotations

from collections.abc import Iterator

from ..ecs import Entity, World
from ..geometry import Mesh
from ..systems import Collider
from ._outline import Entry, Outline
from ._problems import Problem
from ._spawning import is_dynamic


def warnings_of(outline: Outline, world: World, entities: list[Entity]) -> list[Problem]:
    """`entities` holds one for each of the outline's entries, just spawned."""
    entries = dict(zip(entities, outline.entries, strict=True))
    found = dict.fromkeys(_repairs(outline, entries))
    return sorted(found, key=lambda problem: (problem.line, problem.column))


def _repairs(outline: Outline, entries: dict[Entity, Entry]) -> Iterator[Problem]:
    for entity, entry in entries.items():
        if not entry.copy and is_dynamic(entry) and Collider in entity:
            for index, part in enumerate(entity[Collider].parts):
                for repair in part.shape.repairs if isinstance(part.shape, Mesh) else ():
                    path = ("entities", entry.item, "collider", index)
                    yield outline.problem(path, f"to weigh this mesh, {repair}", warning=True)
