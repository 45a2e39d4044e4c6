"""PyInstaller runs this before it looks for Polhode."""

from polhode.game.packing.freezing import pre_find_module_path  # pyright: ignore[reportMissingImports]

__all__ = ["pre_find_module_path"]
