"""`polhode levels`."""

from __future__ import annotations

from ...levels import bundled_levels, load_level
from .options import JsonOption
from .output import print_json, print_table


def command(as_json: JsonOption = False) -> None:
    """List the bundled levels."""
    rows = []
    for name, path in bundled_levels().items():
        level, replay = load_level(path), path.with_suffix(".replay")
        rows.append(
            {
                "name": name,
                "path": str(path),
                "replay": str(replay) if replay.is_file() else None,
                "title": level.name,
                "description": level.description,
            }
        )
    if as_json:
        print_json(rows)
    else:
        lines = [
            (row["name"], "yes" if row["replay"] else "", row["description"] or row["title"]) for row in rows
        ]
        print_table([("level", "replay", "about"), *lines], left=3)
