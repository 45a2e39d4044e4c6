"""Tells an error in a game's own code from bad input."""

from __future__ import annotations

import traceback
from itertools import pairwise

from ...ecs import App
from ...ecs.schedule import Schedule

_CALLERS = (App.__module__, Schedule.__module__)  # of systems, handlers and plugins
_PACKAGE = __name__.partition(".")[0] + "."


def place_in_game(error: BaseException) -> str | None:
    """The file, line and function, if it came through a system, handler or plugin that is not built in."""
    for (caller, _), (frame, line) in pairwise(traceback.walk_tb(error.__traceback__)):
        outer, inner = (str(each.f_globals.get("__name__")) for each in (caller, frame))
        if outer in _CALLERS and not inner.startswith(_PACKAGE):
            return f"{frame.f_code.co_filename}:{line}, in {frame.f_code.co_name}"
    return None


def summary(error: Exception) -> str:
    """A message for where a traceback cannot be shown, as in a table of results."""
    place = place_in_game(error)
    if place is None and isinstance(error, ValueError | OSError):
        return str(error)
    lines = [f"{type(error).__name__}: {error}" + (f" ({place})" if place else "")]
    return "\n".join([*lines, *getattr(error, "__notes__", ())])
