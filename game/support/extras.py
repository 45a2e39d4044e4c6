"""Imports what an optional extra provides, or says how to install it."""

from __future__ import annotations

import importlib
from types import ModuleType


class MissingExtraError(ImportError):
    """A feature needs packages that a plain install leaves out."""


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import `module`, which `purpose` (such as "plotting") needs and the extra named `extra` installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        message = f"{purpose} needs {error.name}; install it with: pip install 'polhode[{extra}]'"
        raise MissingExtraError(message) from None
