"""The decorators that mark the functions that kernels call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def formula(function: F) -> F:
    """Mark straight-line code, which is compiled by tracing."""
    vars(function)["compiled_as"] = "formula"
    return function


def inline(function: F) -> F:
    """Mark a function with loops and branches that is inlined into its callers."""
    vars(function)["compiled_as"] = "inline"
    return function


def subroutine(function: F) -> F:
    """Mark a function with loops and branches that is compiled once per kernel, however many call it."""
    vars(function)["compiled_as"] = "subroutine"
    return function
