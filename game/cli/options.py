"""The arguments and options that several commands share."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from ...ecs import Plugin
from ...levels import Level, load_level
from ...levels.schema.overrides import parse_value, split_override

LevelArgument = Annotated[str, typer.Argument(metavar="LEVEL", help="A path, or a bundled level's name.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Override a value, as in crate.rigid_body.mass=3. Repeatable."
    ),
]
PluginOption = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="MODULE:NAME", help="Import and add a plugin of your own. Repeatable."),
]
TicksOption = Annotated[int | None, typer.Option("--ticks", metavar="N", min=0, help="Run this many ticks.")]
SecondsOption = Annotated[
    float | None, typer.Option("--seconds", metavar="S", min=0, help="Run this many simulated seconds.")
]
ThreadsOption = Annotated[
    int,
    typer.Option("--threads", metavar="T", min=1, help="Threads for each tick; results do not depend on it."),
]
WorkersOption = Annotated[
    int | None, typer.Option("--workers", metavar="N", min=1, help="Processes; by default one for each core.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster instead of processes."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def parse_overrides(sets: Iterable[str] | None) -> dict[str, Any]:
    return {key: parse_value(key, text) for key, text in map(split_override, sets or ())}


def open_level(level: str, sets: Iterable[str] | None = None) -> Level:
    return load_level(level, overrides=parse_overrides(sets))


def load_plugins(specs: Iterable[str] | None) -> list[Plugin]:
    """Import each `module:Name` or `path/to/file.py:Name`. Only the command line chooses what is imported."""
    return [_load_plugin(spec) for spec in specs or ()]


def _load_plugin(spec: str) -> Plugin:
    place, _, name = spec.rpartition(":")
    if not name.isidentifier() or not place:
        raise ValueError(f"--plugin {spec}: write MODULE:NAME, as in my_game:MyPlugin")
    file = Path(place) if place.endswith(".py") else None
    if file and not file.is_file():
        raise ValueError(f"--plugin {spec}: there is no file {place}")
    # Imported by name from the search path, so that worker processes can import it too.
    folder, module_name = (file.absolute().parent, file.stem) if file else (Path.cwd(), place)
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        module = importlib.import_module(module_name.lstrip("."))
    except ModuleNotFoundError as error:
        raise ValueError(f"--plugin {spec}: there is no module {error.name!r}, here or installed") from None
    except (ValueError, OSError) as error:  # which would pass for bad input
        raise ImportError(f"--plugin {spec}: its module raised the error above") from error
    found = getattr(module, name, None)
    if isinstance(found, type) and issubclass(found, Plugin):
        try:
            return found()
        except (ValueError, OSError) as error:
            raise RuntimeError(f"--plugin {spec}: {name}() raised the error above") from error
    if not isinstance(found, Plugin):
        raise ValueError(
            f"--plugin {spec}: {module.__name__} has no subclass or instance of Plugin named {name}"
        )
    return found
