"""Whose an action is. The first player's have their bare names, and the others' are "p2.jump" and so on."""

from __future__ import annotations

import numbers
import re
from functools import lru_cache
from typing import Any

from ...ecs import field

MAX_PLAYERS = 16
_QUALIFIED = re.compile(r"p([2-9]|1[0-6])\.(.+)", re.DOTALL)


def player_field() -> Any:
    """The field by which a controller says whose it is."""
    return field(1, at_least=1, at_most=MAX_PLAYERS, doc="Whose input it obeys, counted from 1.")


def checked_player(player: object) -> int:
    if (
        isinstance(player, bool)
        or not isinstance(player, numbers.Integral)
        or not 1 <= int(player) <= MAX_PLAYERS
    ):
        raise ValueError(f"a player is a whole number from 1 to {MAX_PLAYERS}, not {player!r}")
    return int(player)


def qualified(player: int, action: str) -> str:
    return action if player == 1 else f"p{player}.{action}"


@lru_cache(maxsize=1024)
def owner(name: str) -> tuple[int, str]:
    """The player and the bare action of a qualified name."""
    match = _QUALIFIED.fullmatch(name)
    return (int(match[1]), match[2]) if match else (1, name)
