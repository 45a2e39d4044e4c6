"""The command line of a level that `polhode pack` has packed."""

from __future__ import annotations

import sys
from pathlib import Path

from . import main as polhode


def main(level: Path, plugins: list[str]) -> int:
    """Play the level; or after the word `run` or `replay`, do as that command does."""
    words = sys.argv[1:]
    command = words.pop(0) if words and words[0] in ("play", "run", "replay") else "play"
    if command != "replay":
        words.insert(0, str(level))
    elif not words or words[0].startswith("-"):
        words.insert(0, str(level.with_suffix(".replay")))
    return polhode([command, *words, *(f"--plugin={plugin}" for plugin in plugins)])
