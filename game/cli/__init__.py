"""The `polhode` command.

Each command is the function `command` of the module `NAME.py`, imported only when it is asked for. It
prints results to stdout and messages to stderr. It raises ValueError or OSError for bad input, and
`typer.Exit(CHECK_FAILED)` when a check fails; `main` alone turns errors into exit statuses. An error in a
plugin's code keeps its traceback.
"""

from __future__ import annotations

import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..support.extras import MissingExtraError

__all__ = ["main"]

# In the order of `polhode --help`.
_COMMANDS: tuple[str, ...] = (
    "run",
    "check",
    "play",
    "render",
    "test",
    "replay",
    "diff",
    "sync",
    "sweep",
    "pack",
    "levels",
    "new",
    "schema",
    "mass",
)

CHECK_FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130  # what shells report after Ctrl-C


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. With POLHODE_DEBUG=1, errors keep their tracebacks."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name that the console cannot show is no error
    try:
        # Given None, typer also expands wildcards on Windows, whose shells do not.
        _build(words)(None if arguments is None else words, prog_name="polhode")
    except SystemExit as stop:
        if isinstance(stop.code, str):
            raise
        return stop.code or 0
    except (ValueError, OSError, MemoryError, MissingExtraError) as error:
        from ..support.errors import place_in_game

        if os.environ.get("POLHODE_DEBUG") or place_in_game(error):
            raise
        print(message_of(error), file=sys.stderr)
        return BAD_INPUT
    return 0


def message_of(error: Exception) -> str:
    from ...levels import LevelError

    if isinstance(error, LevelError):
        return str(error)
    if isinstance(error, OSError) and error.filename is not None and error.strerror:
        message = f"error: {error.filename}: {error.strerror[0].lower()}{error.strerror[1:]}"
    else:
        message = f"error: {'out of memory' if isinstance(error, MemoryError) else error}"
    return "\n".join([message, *getattr(error, "__notes__", ())])


def _build(words: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # help and errors repeat users' text, which must not be read as markup
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_root)
    for name in words[:1] if words and words[0] in _COMMANDS else _COMMANDS:
        app.command(name)(importlib.import_module(f".{name}", __name__).command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"polhode {version('polhode')}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """3D rigid-body physics for games: run, check, replay and play levels.

    Exit status: 0 done, 1 a check failed, 2 bad input or usage.
    """
