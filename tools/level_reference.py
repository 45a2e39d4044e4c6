"""Rewrites the reference at the end of docs/levels.md from the components' fields.

Run `python tools/level_reference.py` after changing a field that levels can use.
"""

from pathlib import Path

from polhode.ecs import App
from polhode.game import GamePlugin
from polhode.levels.schema.reference import level_reference

PAGE = Path(__file__).parent.parent / "docs" / "levels.md"
MARKER = "<!-- The rest is written by tools/level_reference.py. -->\n\n"

if __name__ == "__main__":
    guide = PAGE.read_text(encoding="utf-8").split(MARKER)[0]
    PAGE.write_text(guide + MARKER + level_reference(App(GamePlugin())), encoding="utf-8", newline="\n")
