"""`polhode new`."""

from __future__ import annotations

import errno
import json
from pathlib import Path
from typing import Annotated

import typer

from ..support.files import write_file

_STARTER = """\
# Units are SI and y is up. Angles are degrees, and sizes are full lengths.
# `polhode check` finds mistakes, and `polhode schema --markdown` lists every key.
format: 1
name: NAME

materials:
  wood: {density: 500, friction: 0.6}
  rubber: {density: 1100, friction: 0.9, restitution: 0.6, rolling_friction: 0.05}

prefabs:
  crate:
    rigid_body: {}
    collider: {shape: box, size: [0.5, 0.5, 0.5], material: wood}

entities:
  - name: ground                  # with no rigid_body, it stays put
    collider: {shape: plane}

  - name: crate                   # crate_0 to crate_8
    prefab: crate
    transform: {position: [0, 0.25, -0.55]}
    repeat: {count: [1, 3, 3], step: [0, 0.5, 0.55]}

  - name: ball
    transform: {position: [-4, 1.5, 0]}
    rigid_body: {velocity: [10, 1, 0]}
    collider: {shape: sphere, radius: 0.3, material: rubber}

expect:                           # `polhode test` checks these
  - {at: 0.2, entity: ball, speed: {above: 9}}
  - {at: 0.6, entity: crate_5, speed: {above: 1}}
"""


def command(path: Annotated[Path, typer.Argument(metavar="PATH", help="The file to make.")]) -> None:
    """Write a starter level. An existing file is never replaced."""
    if path.is_dir():
        path /= "level.yaml"
    if path.exists():
        raise FileExistsError(errno.EEXIST, "this file already exists; choose another name", str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, _STARTER.replace("NAME", json.dumps(path.stem, ensure_ascii=False)))
    print(f"wrote {path}; try: polhode run {path}")
