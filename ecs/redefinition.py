"""Tells when a function is one that was added before, as when a notebook's cell is run again."""

from __future__ import annotations

import inspect
from types import FunctionType
from typing import Any


def redefines(new: Any, old: Any) -> bool:
    """Whether `new` is `old`, or its `def` run again. Closures over different values are different."""
    if new == old:
        return True
    if not (isinstance(new, FunctionType) and isinstance(old, FunctionType)):
        return False
    if (new.__module__, new.__qualname__) != (old.__module__, old.__qualname__):
        return False
    ours, theirs = (getattr(inspect.unwrap(each), "__code__", None) for each in (new, old))
    if ours is None or theirs is None:
        return False
    if ours is theirs or new.__name__ in ("<lambda>", "_"):
        return ours == theirs and _captured(new) == _captured(old)
    in_one_file = ours.co_filename == theirs.co_filename and not ours.co_filename.startswith("<")
    return not in_one_file or ours.co_firstlineno == theirs.co_firstlineno


def _captured(function: FunctionType) -> list[int]:
    values = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # its variable is not assigned yet
            values.append(cell)
    return [id(value) for value in values]
