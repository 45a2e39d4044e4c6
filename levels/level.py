"""A level: read once, and spawned into any number of apps."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..ecs import App, Entity
from ..ecs.batch import all_or_nothing
from ..systems.render.scene.art import look_for_art_in
from .bundled_levels import find_level
from .importers.formats import importer_of
from .prefabs import PrefabLibrary, keep_prefabs, library_of
from .schema.flat import flat_forms
from .schema.outline import Outline
from .schema.overrides import as_data
from .schema.shapes import FINISHED_SHAPES, ShapeStore
from .schema.training import TRAINING
from .schema.validators import InvalidError
from .spawning.entities import Spawner
from .spawning.warnings import warnings_of
from .yaml.problems import KeyPath, LevelError, Problem
from .yaml.reading import Document, collector_paused


class Level:
    """A level from its YAML text; `load_level` reads one from a file.

    `source` names it in messages. Mesh files are looked for in `folder`; with none, no file is ever opened.
    `overrides` maps dotted keys, such as "crate.rigid_body.mass", to values that replace the file's.

    Which components exist depends on the app, so most faults are raised by `spawn`, as one `LevelError`.
    """

    def __init__(
        self,
        text: str,
        *,
        source: str = "<level>",
        folder: str | os.PathLike[str] | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        shapes = ShapeStore(None if folder is None else Path(folder).absolute())
        self._set_up(Document(text, source), shapes, None, overrides or {})

    def _set_up(
        self, document: Document, shapes: ShapeStore, path: Path | None, overrides: Mapping[str, Any]
    ) -> None:
        self._document, self._shapes = document, shapes
        self._library: PrefabLibrary | None = None
        self.path = path
        """The file that it was read from, if any."""
        self.overrides: dict[str, Any] = as_data(overrides)
        """The dotted keys and values that replace the file's."""
        with collector_paused():
            self._outline = Outline(document, self.overrides, shapes)

    @property
    def name(self) -> str:
        """Its `name` key, or else its file's name without the ending."""
        return self._outline.name or Path(self._document.name).stem

    @property
    def description(self) -> str:
        """Its `description` key, or empty text."""
        return self._outline.description or ""

    @property
    def text(self) -> str:
        """The YAML, without the overrides."""
        return self._document.text

    @property
    def expect(self) -> list[Any]:
        """The items of its `expect` block, as they were written."""
        return self._outline.expect

    def __repr__(self) -> str:
        return f"<Level {self.name!r} of {len(self._outline.entries)} entities>"

    def with_overrides(self, overrides: Mapping[str, Any]) -> Level:
        """A variant, which shares the parsed file and its meshes with this level."""
        variant = copy.copy(self)
        kept = {key: value for key, value in self.overrides.items() if key not in overrides}
        variant._set_up(self._document, self._shapes, self.path, kept | dict(overrides))
        return variant

    def spawn(self, app: App) -> list[Entity]:
        """Apply the settings, and spawn the entities in the file's order. An error changes nothing.

        Inside a system, their components arrive at the end of the stage.
        """
        look_for_art_in(app.world, self._shapes.folder)
        with all_or_nothing(app.world), collector_paused(), flat_forms(self._outline.flat):
            entities = Spawner(self._outline, self._shapes, app.world, app.components).spawn()
            if self._outline.prefabs:
                self._library = self._library or library_of(
                    self._outline, self._shapes, app.world, app.components
                )
                keep_prefabs(app.world, self._library)
            return entities

    def check(self, app: App) -> list[Problem]:
        """Spawn the level into `app`, and return its errors, or if it has none, its warnings."""
        try:
            entities = self.spawn(app)
            training_of(self)
        except LevelError as error:
            return list(error.problems)
        return warnings_of(self._outline, app.world, entities)

    def problem(self, path: KeyPath, message: str, *, at_key: bool = False, warning: bool = False) -> Problem:
        """A problem placed at one of the level's values, such as `("expect", 0, "at")`."""
        return self._outline.problem(path, message, at_key=at_key, warning=warning)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.text, self._document.name, self._shapes, self.path, self.overrides

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._set_up(Document(*state[:2]), *state[2:])

    def __copy__(self) -> Level:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        return twin


def load_level(level: str | os.PathLike[str], *, overrides: Mapping[str, Any] | None = None) -> Level:
    """Read a level or an imported file from its path, or a bundled level by its name. Raises `LevelError`."""
    path = find_level(level)
    loaded = Level.__new__(Level)
    importer = importer_of(path)
    text = json.dumps(importer.as_level(path.name), ensure_ascii=False) if importer else ""
    loaded._set_up(
        Document(text, os.fspath(path)) if text else Document.read(path),
        ShapeStore(path.absolute().parent),
        path,
        overrides or {},
    )
    return loaded


def training_of(level: Level) -> dict[str, Any]:
    """Its `training` section, checked. Raises `LevelError`."""
    try:
        return TRAINING.read(level._outline.data.get("training"))
    except InvalidError as error:
        raise LevelError(map(level._outline.placed, error.under("training"))) from None


def spelling(level: Level, path: KeyPath) -> str | None:
    """A value as it was typed."""
    return level._document.spelling(path)


def finish_shapes(level: Level, app: App, overrides: Mapping[str, Any]) -> None:
    """Make a variant's hulls and meshes now, so that a copy from `portable` has them."""
    if FINISHED_SHAPES.search(level.text) or FINISHED_SHAPES.search(repr([level.overrides, overrides])):
        outline = level.with_overrides(overrides)._outline
        with flat_forms(outline.flat):
            Spawner(outline, level._shapes, app.world, app.components).read_colliders()
            library_of(outline, level._shapes, app.world, app.components)


def import_warnings(level: Level) -> list[Problem]:
    """What its imported files hold that is not honoured, once it has been spawned."""
    return list(dict.fromkeys(level._outline.warnings))


def files_of(level: Level) -> list[Path]:
    """Its own file, and those that it has opened so far."""
    return [*([level.path] if level.path else []), *level._shapes.opened]


def finished_digests(level: Level) -> list[int]:
    """The digests of the hulls and meshes made so far, ascending."""
    return sorted(shape.digest for shape in level._shapes.finished.values())


def portable(level: Level) -> Level:
    """A copy for another machine: it holds the shapes finished so far, and opens no files."""
    twin = copy.copy(level)
    twin._shapes = level._shapes.sealed()
    return twin
