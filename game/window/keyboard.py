"""Where the game's keys are on the player's keyboard, and what is printed on them.

Steering goes by a key's place, so that W A S D are a cluster on AZERTY and Dvorak too. A command goes by its
letter, unless the layout lacks that or has it on a key that steers.
"""

from __future__ import annotations

import string
from functools import cache
from typing import Any

from ..input.bindings import KEYS

STEERING = "WASDQEZIJKL"
COMMANDS = "PTRCM.,"

# The scancodes of a US keyboard, which are USB's.
_PLACES = {letter: 4 + place for place, letter in enumerate(string.ascii_uppercase)} | {",": 54, ".": 55}
_CHARACTERS = range(0x21, 0x500)  # Latin, Greek and Cyrillic
_SCANCODES = 512
_ARROWS = {"Up": "↑", "Down": "↓", "Left": "←", "Right": "→"}


@cache
def _printed() -> dict[int, str]:
    """By scancode. pygame offers the mapping only through the type of `get_pressed`'s result."""
    import pygame

    if not pygame.display.get_init():
        return {}
    wrapper: Any = type(pygame.key.get_pressed())
    scancodes = wrapper(range(_SCANCODES))
    # The upper case of ß is two letters.
    return {place: chr(code).upper().replace("SS", "ß") for code in _CHARACTERS if (place := scancodes[code])}


@cache
def _bound() -> dict[str, int]:
    """The scancode of each key that the game names."""
    places = {key: _PLACES[key] for key in STEERING}
    by_letter = {letter: place for place, letter in sorted(_printed().items(), reverse=True)}
    places |= {key: by_letter[key] for key in COMMANDS if by_letter.get(key) not in (None, *places.values())}
    for key in COMMANDS:
        if key not in places:
            places[key] = next(it for it in (_PLACES[key], *_PLACES.values()) if it not in places.values())
    return places


def layout_changed() -> None:
    _printed.cache_clear()
    _bound.cache_clear()


def key_at(scancode: int) -> str | None:
    """The key of `STEERING` or `COMMANDS` that is there."""
    return next((key for key, place in _bound().items() if place == scancode), None)


def label(key: str) -> str:
    """What is printed on the key that the game, or a level's briefing, calls so."""
    return _printed().get(_bound()[key], key) if key in _bound() else printed(key)


def printed(key: str) -> str:
    """What is printed on a key of `KEYS`. Digits keep their names, though AZERTY has them on Shift."""
    return _ARROWS.get(key) or (key if key.isdigit() else _printed().get(KEYS.get(key, 0), key))
