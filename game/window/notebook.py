"""Shows a run inline in a notebook."""

from __future__ import annotations

import base64
import tempfile
from pathlib import Path

from ...ecs import App
from ...geometry.values.validation import Bounds, number
from . import require_drawing

_RATE = 25
_MAX_SECONDS = 60


class Clip(bytes):
    """A GIF, which a notebook shows as a moving picture."""

    def _repr_html_(self) -> str:
        return f'<img src="data:image/gif;base64,{base64.b64encode(self).decode()}">'

    def __repr__(self) -> str:
        return f"<Clip of {len(self):,} bytes of GIF>"


def show(app: App, seconds: float = 3.0, *, size: tuple[int, int] = (480, 270)) -> bytes:
    """Run an app for up to a minute, and return a GIF of it, which a notebook shows inline."""
    from ...systems.render import Renderer
    from ..output.video import write_gif
    from .filming import Film

    frames = round(number("seconds", seconds, Bounds(None, 0, _MAX_SECONDS)) * _RATE) + 1
    require_drawing("showing a run")
    with Renderer(size, offscreen=True) as renderer, tempfile.TemporaryDirectory() as folder:
        write_gif(path := Path(folder, "run.gif"), Film(app, renderer).frames(frames, _RATE), _RATE)
        return Clip(path.read_bytes())
