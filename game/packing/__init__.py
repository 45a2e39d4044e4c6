"""Packs a game into a folder that runs without Python, with PyInstaller; and the hooks that it needs.

It may import from `support`, `gameplay` and the layers below `game`.
"""

from pathlib import Path


def hook_folders() -> list[str]:
    """PyInstaller calls this, through the entry point `pyinstaller40`."""
    return [str(Path(__file__).with_name("hooks"))]
