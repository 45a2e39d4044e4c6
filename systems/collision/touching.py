"""What an entity is touching."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...ecs import Entity
from ...geometry.values.validation import Floats
from ...kernels.vectors import as_array, quat, rotate, vec
from ..colliders.merged import compound_keys
from ..state.pairs import Pairs
from ..state.simulation import simulation_of


@dataclass(frozen=True, eq=False, slots=True)
class Contact:
    """A manifold on which another entity touches this one."""

    other: Entity
    """The entity that is touched."""
    point: Floats
    """The middle of the manifold."""
    normal: Floats
    """The way that the other pushes this one: up, for a floor."""
    force: float
    """Along the normal as the last tick ended, in N. A sleeper keeps the one that it fell asleep with."""
    part: int
    """The index of this entity's part that is touched."""
    other_part: int
    """That of the other's."""
    triangle: int
    """The index of the other's triangle in that part, or −1."""
    material: str | None
    """The name of the other's material there, if it has one."""


def contacts_of(entity: Entity) -> list[Contact]:
    """An entity's contacts as the last tick left them, in the order of the others' slots.

    It lists the entities between whose `ContactBegin` and `ContactEnd` it is, and that still exist. One that
    pushes in several places, as a mesh's floor and wall may, has a contact for each.
    """
    sim, row, found = simulation_of(entity.world), entity.row, []
    bodies = sim.look()
    for pair, side in _pairs_of(sim.pairs, row):
        ids, b = pair["ids"].tolist(), pair["rows"][1]
        other = Entity(entity.world, ids[1 - side])
        if pair["touching"] and ids[side] == entity.id and other.alive:
            center = vec(bodies.position[b]) + rotate(quat(bodies.rotation[b]), vec(bodies.center[b]))
            for manifold, force in _manifolds(sim.pairs, pair):
                frame = quat(manifold["frame"])
                point = center + rotate(frame, vec(manifold["arm_b"]))
                normal = rotate(frame, vec(manifold["normal"])) * (1.0 if side else -1.0)
                own, its = "ba" if side else "ab"
                part, triangle = int(manifold[f"part_{its}"]), int(manifold[f"triangle_{its}"]) - 1
                surfaces = int(manifold[f"part_{own}"]), part, triangle, _material(other, part, triangle)
                found.append(Contact(other, as_array(point), as_array(normal) + 0.0, force, *surfaces))
    return sorted(found, key=lambda contact: contact.other.row)


def _material(entity: Entity, index: int, triangle: int) -> str | None:
    """Its collider may have been replaced since the tick."""
    compound = entity.world.storage.shared[compound_keys(entity.world).item(entity.row)]
    if compound is None or not 0 <= index < len(compound.parts):
        return None
    part = compound.parts[index]
    if part.materials and 0 <= triangle < len(part.triangle_materials):
        return part.materials[part.triangle_materials[triangle]].name
    return part.material


def _pairs_of(pairs: Pairs, row: int) -> Iterator[tuple[Any, int]]:
    """Each pair that holds this row, and the side that it is on."""
    edge = int(pairs.bodies.state["first_edge"][row])
    while edge:
        pair: Any = pairs.pairs[edge >> 1]
        yield pair, edge & 1
        edge = int(pair["next"][edge & 1])


def _manifolds(pairs: Pairs, pair: Any) -> list[tuple[Any, float]]:
    """Those that push, with their forces. If none does, the nearest: the others may be only on their way."""
    manifolds, index = [], int(pair["first"])
    for _ in range(max(pair["used"], index > 0)):  # a character's touch has one that the solver does not use
        manifold: Any = pairs.contacts[index]
        manifolds.append((manifold, math.fsum(manifold["normal_impulses"][: manifold["count"]].tolist())))
        index = int(manifold["next"])
    manifolds.sort(key=lambda entry: entry[0]["separations"].min())
    pushing = [entry for entry in manifolds if entry[1] > 0.0] or manifolds[:1]
    return [
        (manifold, force + (0.0 if k else float(pair["pressing"])))
        for k, (manifold, force) in enumerate(pushing)
    ]
