"""Turns colliders and models into batches of instances, and again only when their looks change."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....ecs import RigidBody, Transform, World
from ....geometry.shapes.tessellation import Form, Model
from ....geometry.values.value import digest
from ...colliders.collider import Collider
from .art import Art, PaintedModel, Piece
from .components import Appearance
from .frame import INSTANCE, Batch
from .looks import Look, flow_of, look_of
from .meshes import model_of
from .palette import Theme, linear

_MANY_ROUND = 400  # round parts, past which each is drawn with fewer triangles
_TONE = 0.16  # how far copies of one plain thing differ in brightness, so that a wall reads as bricks
_SPARE_TEMPLATES = 4096  # unused ones that are kept before all are forgotten
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Bodies:
    """The batches of one world. Entities that look alike share a template: a run of rows in one table."""

    def __init__(self) -> None:
        self.solid: list[Batch] = []
        self.clear: list[Batch] = []
        self._seen = 0
        self._forget(None)

    def update(self, world: World, theme: Theme) -> None:
        collider, looks = world.storage.store(Collider), world.storage.store(Appearance)
        rows = collider.rows
        if len(bare := looks.rows[~collider.present[looks.rows]]):
            rows = np.union1d(rows, bare[world.storage.store(Transform).present[bare]])
        body = world.storage.store(RigidBody)
        sources = [
            world.storage.columns(Collider)["_compound"],
            collider.present,
            body.present,
            body.columns["kind"],
        ]
        for column in looks.columns.values():
            sources += [column] if column.ndim == 1 else list(column.T)
        seen = digest([rows, id(theme), *(column[: world.storage.slots.used] for column in sources)])
        if seen == self._seen:
            return
        self._seen = seen
        keys = np.zeros(len(rows), np.uint64)
        for column in sources:
            keys = (keys ^ keys >> np.uint64(29) ^ column[rows].view(f"u{column.itemsize}")) * _MIX
        unique, first, which = np.unique(keys, return_index=True, return_inverse=True)
        if theme is not self._theme or len(self._runs) > len(unique) + _SPARE_TEMPLATES:
            self._forget(theme)
        self._learn(world, theme, unique.tolist(), rows[first].tolist())
        runs = np.array([self._runs[key] for key in unique.tolist()], int).reshape(-1, 2)[which]
        self._lay_out(rows, *runs.T)

    def _forget(self, theme: Theme | None) -> None:
        self._theme = theme
        self._hues: dict[int, int] = {}  # each new kind of body takes the next colour
        self._runs: dict[int, tuple[int, int]] = {}  # first row and count, by what decides the look
        self._table = np.zeros(0, INSTANCE)
        self._table_models = np.zeros(0, int)
        self._models: dict[tuple[Model, Model], int] = {}  # fine and coarse

    def _learn(self, world: World, theme: Theme, keys: list[int], rows: list[int]) -> None:
        made: list[tuple[Any, ...]] = []
        models: list[int] = []
        for row, key in sorted(zip(rows, keys, strict=True)):
            if key in self._runs:
                continue
            entity, start = world.storage.entity_at(row), len(self._table) + len(made)
            given = entity[Appearance].ecs_copy() if Appearance in entity else Appearance()
            assert isinstance(given, Appearance)
            motion = entity[RigidBody].kind if RigidBody in entity else "static"
            shown = given.visible and given.opacity != 0
            pieces = world.storage.scratch(Art).pieces(given.model) if shown and given.model else None
            for piece in pieces or ():
                made.append(_instance_of(piece, given))
                models.append(self._models.setdefault((piece.model, piece.model), len(self._models)))
            parts = entity[Collider].parts if shown and pieces is None and Collider in entity else ()
            unpainted = parts and motion == "dynamic" and given.color is None
            hue = self._hues.setdefault(hash(parts[:1]), len(self._hues)) if unpainted else 0
            for index, part in enumerate(parts):
                model, scale = model_of(part.shape)
                look = look_of(part, index, given, motion, hue, theme)
                flow = flow_of(part, entity[Transform].rotation) if any(part.surface_velocity) else (0, 0, 0)
                made.append(
                    (part.position, 0, part.rotation, scale, *look, model.form, flow, given.turn_speed)
                )
                pair = model, model_of(part.shape, coarse=True)[0]
                models.append(self._models.setdefault(pair, len(self._models)))
            self._runs[key] = start, len(pieces or parts)
        if made:
            self._table = np.concatenate([self._table, np.array(made, INSTANCE)])
            self._table_models = np.concatenate([self._table_models, models])

    def _lay_out(self, rows: np.ndarray, starts: np.ndarray, counts: np.ndarray) -> None:
        picked = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
        groups = 2 * self._table_models[picked] + (self._table["opacity"][picked] < 1)
        order = np.argsort(groups, kind="stable")
        picked, groups, slots = picked[order], groups[order], np.repeat(rows, counts)[order]
        instances = self._table.take(picked)
        instances["slot"] = slots
        copies = np.bincount(picked)[picked]
        tone = 1 + _TONE * (copies > 3) * (2 * (slots * slots * 0.618034 % 1) - 1.2)
        instances["color"] *= tone[:, None]
        coarse = int(np.count_nonzero(instances["form"] >= Form.ROUND) > _MANY_ROUND)
        models = list(self._models)
        self.solid, self.clear = [], []
        kinds, firsts = np.unique(groups, return_index=True)
        for kind, batch in zip(kinds.tolist(), np.split(instances, firsts[1:]), strict=False):
            (self.clear if kind % 2 else self.solid).append(Batch(models[kind // 2][coarse], batch))
        self.solid.sort(key=lambda batch: batch.model.form == Form.PLANE)  # last: most of it is then hidden


def _instance_of(piece: Piece, given: Appearance) -> tuple[Any, ...]:
    """A colour tints a model that has its own."""
    plain = (1.0, 1.0, 1.0) if isinstance(piece.model, PaintedModel) else linear("stone")
    color = linear(given.color) if given.color else plain
    opacity = piece.opacity * (1.0 if given.opacity is None else given.opacity)
    gloss = piece.gloss if given.gloss is None else given.gloss
    look = Look(color, opacity, color, max(piece.glow, given.glow), 0, 1.0, gloss)
    scale = (*[given.model_scale] * 3, 0)
    return (
        given.model_position,
        0,
        given.model_rotation,
        scale,
        *look,
        Form.OTHER,
        (0, 0, 0),
        given.turn_speed,
    )
