"""PyInstaller runs this when a program imports Polhode."""

from polhode.game.packing.freezing import NEVER_PACKED, hook  # pyright: ignore[reportMissingImports]

excludedimports = list(NEVER_PACKED)

__all__ = ["excludedimports", "hook"]
