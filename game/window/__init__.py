"""The game on screen: menu, HUD, controls and sound. Its modules are imported only when needed.

It may import from `support`, `input`, `gameplay`, `replay`, `netplay` and `output`.
"""

from __future__ import annotations

import os

from ..support.extras import require


def require_drawing(purpose: str) -> None:
    """Say how to install the `play` extra, if it is missing."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    for module in ("pygame", "OpenGL", "pyrr"):
        require(module, extra="play", purpose=purpose)
