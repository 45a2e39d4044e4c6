"""`polhode check`."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Annotated

import typer

from ...ecs import App, Plugin
from ...levels import LevelError, Problem
from ..gameplay.game_plugin import GamePlugin
from ..testing.expect import read_expectations
from . import BAD_INPUT
from .options import JsonOption, PluginOption, SetOption, load_plugins, open_level
from .output import print_json, tell


def command(
    levels: Annotated[list[str], typer.Argument(metavar="LEVEL", help="Paths, or bundled levels' names.")],
    sets: SetOption = None,
    plugins: PluginOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report every problem in levels, as file:line:column. Warnings alone leave the exit status at 0."""
    loaded = load_plugins(plugins)
    found: list[Problem] = []
    for level in levels:
        problems = _problems_of(level, sets, loaded)
        found += problems
        if not as_json:
            for problem in problems:
                tell(problem)
            if all(problem.warning for problem in problems):
                print(f"{level}: ok" + (f", with {len(problems)} to look at" if problems else ""))
    if as_json:
        print_json([dataclasses.asdict(problem) for problem in found])
    if not all(problem.warning for problem in found):
        raise typer.Exit(BAD_INPUT)


def _problems_of(name: str, sets: Sequence[str] | None, plugins: Sequence[Plugin]) -> list[Problem]:
    problems: list[Problem] = []
    try:
        level, app = open_level(name, sets), App(GamePlugin(), *plugins)
        problems = level.check(app)
        if all(problem.warning for problem in problems):
            read_expectations(level, app)
    except LevelError as error:
        problems += error.problems
    return problems
