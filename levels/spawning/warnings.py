"""What is legal in a level, but seldom meant."""

from __future__ import annotations

from collections.abc import Iterator

from ...ecs import Entity, RigidBody, Transform, World
from ...geometry import Mesh
from ...systems import Collider, Joint, deep_overlaps, root_of
from ...systems.render import Appearance
from ...systems.render.scene.art import Art
from ..schema.outline import Entry, Outline
from ..yaml.problems import Problem, describe
from .entities import is_dynamic

_MAX_OVERLAPS = 20
_TIES = ("distance", "spring")
_APART = 1e-6  # m


def warnings_of(outline: Outline, world: World, entities: list[Entity]) -> list[Problem]:
    """`entities` holds one for each of the outline's entries, just spawned."""
    entries = dict(zip(entities, outline.entries, strict=True))
    found = dict.fromkeys(
        [
            *outline.warnings,
            *_models(outline, world, entries),
            *_repairs(outline, entries),
            *_joints(outline, entries),
            *_overlaps(outline, world, entries),
        ]
    )
    return sorted(found, key=lambda problem: (problem.line, problem.column))


def _overlaps(outline: Outline, world: World, entries: dict[Entity, Entry]) -> Iterator[Problem]:
    """One warning for each pair of the file's items, however many of their copies overlap."""
    by_items: dict[tuple[int, int], list[tuple[Entry, Entry, float]]] = {}
    for a, b, depth in deep_overlaps(world) if any(map(is_dynamic, outline.entries)) else ():
        if a in entries and b in entries:
            # The warning goes to the body that will be thrown out, and of two such, to the later one.
            other, body = sorted((entries[a], entries[b]), key=lambda entry: (is_dynamic(entry), entry.item))
            by_items.setdefault((body.item, other.item), []).append((body, other, depth))
    for (body, other, depth), *more in list(by_items.values())[:_MAX_OVERLAPS]:
        line = outline.problem(other.path, "").line
        message = (
            f"{describe(body.name) if body.name else 'this body'} starts {depth:.3g} m inside "
            f"{describe(other.name) if other.name else 'the entity'} of line {line}"
            f"{f', and {len(more)} more copies overlap likewise' if more else ''}; "
            "move them apart (a position is the shape's centre, and sizes are full lengths)"
        )
        yield outline.problem((*body.path, "transform", "position"), message, warning=True)
    if (left := len(by_items) - _MAX_OVERLAPS) > 0:
        yield outline.problem(
            ("entities",), f"{left:,} more pairs start inside each other", at_key=True, warning=True
        )


def _joints(outline: Outline, entries: dict[Entity, Entry]) -> Iterator[Problem]:
    for entity, entry in entries.items():
        if entry.copy or (joint := entity.get(Joint)) is None or joint.kind == "gear":
            continue
        bodies, tie = (
            [root_of(side).get(RigidBody) for side in (joint.a, joint.b) if side],
            joint.kind in _TIES,
        )
        message = None
        if tie and joint.travel < _APART and abs(joint.anchor_b - joint.b[Transform].position).max() > _APART:
            message = "both ends of this joint are at `anchor`; give `anchor_b`, the point where it holds `b`"
        # A rope between two posts is scenery.
        elif not any(body and body.kind == "dynamic" for body in bodies) and (not tie or any(bodies)):
            message = "this joint can move nothing: one of its bodies needs a dynamic rigid_body"
        if message:
            yield outline.problem((*entry.path, "joint"), message, at_key=True, warning=True)


def _models(outline: Outline, world: World, entries: dict[Entity, Entry]) -> Iterator[Problem]:
    art, told = world.storage.scratch(Art), set()
    for entity, entry in entries.items():
        if Appearance in entity and (model := entity[Appearance].model):
            art.pieces(model, quiet=True)
            if (problem := art.problems.get(model)) and problem not in told:
                told.add(problem)
                yield outline.problem((*entry.path, "appearance", "model"), problem, warning=True)


def _repairs(outline: Outline, entries: dict[Entity, Entry]) -> Iterator[Problem]:
    for entity, entry in entries.items():
        if not entry.copy and is_dynamic(entry) and Collider in entity:
            for index, part in enumerate(entity[Collider].parts):
                for repair in part.shape.repairs if isinstance(part.shape, Mesh) else ():
                    path = (*entry.path, "collider", index)
                    yield outline.problem(
                        path, f"this mesh was repaired for weighing: {repair}", warning=True
                    )
