"""Turns keys and gamepads into the game's actions and the window's commands."""

from __future__ import annotations

import contextlib
from typing import Any

import pygame
from pygame import _sdl2
from pygame._sdl2 import controller

from ..input.bindings import AXES, BUTTONS, KEYS, Bindings, Device
from . import keyboard

_KEY_NAMES, _BUTTON_NAMES, _AXIS_NAMES = (
    {code: name for name, code in codes.items()} for codes in (KEYS, BUTTONS, AXES)
)
_KEY_COMMANDS = {
    pygame.K_ESCAPE: "back",
    pygame.K_RETURN: "confirm",
    pygame.K_KP_ENTER: "confirm",
    pygame.K_TAB: "hud",
    pygame.K_F1: "pause",
    pygame.K_F2: "overlay",
    pygame.K_F3: "timings",
    pygame.K_F11: "fullscreen",
}
_LETTER_COMMANDS: dict[str | None, str] = {
    "P": "pause",
    ".": "step",
    ",": "step_back",
    "T": "slow",
    "R": "restart",
    "C": "camera",
    "M": "mute",
}
_BUTTON_COMMANDS = {
    pygame.CONTROLLER_BUTTON_START: "pause",
    pygame.CONTROLLER_BUTTON_BACK: "back",
    pygame.CONTROLLER_BUTTON_Y: "restart",
    pygame.CONTROLLER_BUTTON_RIGHTSTICK: "camera",
}
_DEAD_ZONE = 0.18  # of a stick's travel
_STICK_STEPS = 64  # finer jitter would only swell recordings


def pending_events() -> list[Any]:
    """As `pygame.event.get`.

    pygame 2.6 raises SystemError, and loses all the other events, on the removal of a joystick whose arrival
    it did not see in time. A gamepad's removal also comes as an event of another type, which is the one used.
    """
    pygame.event.clear(pygame.JOYDEVICEREMOVED)
    return pygame.event.get(pump=False)


class Devices:
    """What is held now. An action is the sum of its keys, buttons and sticks, kept within ±1.

    The first gamepad is the first player's, and so on; one that has no player is the first player's too.
    """

    def __init__(self) -> None:
        self._bindings = Bindings()
        self._held: dict[tuple[Any, ...], tuple[int, str, float]] = {}
        self._pads: list[Any] = []
        self._seats: list[int | None] = []  # pads' ids; one that is unplugged leaves its place to the next
        controller.init()
        keyboard.layout_changed()

    @property
    def bindings(self) -> Bindings:
        return self._bindings

    @bindings.setter
    def bindings(self, bindings: Bindings) -> None:
        self._bindings = bindings
        self._held.clear()

    def __getitem__(self, action: str) -> float:
        """Of all the players together."""
        return self.value(None, action)

    def value(self, player: int | None, action: str) -> float:
        held = (it for whose, name, it in self._held.values() if name == action and player in (None, whose))
        return max(-1.0, min(1.0, sum(held)))

    def take(self, event: Any) -> str | None:
        """Note an event. Returns the command that it gives, or the action that it has just pushed.

        An action comes with its sign, as in "move_y-", so that menus can be worked with anything that steers.
        """
        if event.type == pygame.CONTROLLERDEVICEADDED:
            with contextlib.suppress(pygame.error, _sdl2.error):  # it may have been unplugged since
                self._pads.append(controller.Controller(event.device_index))
                self._seat(self._pads[-1].as_joystick().get_instance_id())
        elif event.type == pygame.KEYMAPCHANGED:
            keyboard.layout_changed()
        elif event.type == pygame.WINDOWFOCUSLOST:
            self._held.clear()
        elif event.type == pygame.CONTROLLERDEVICEREMOVED:
            self._held = {source: it for source, it in self._held.items() if source[0] != event.instance_id}
            self._seats = [None if pad == event.instance_id else pad for pad in self._seats]
            self._pads = [pad for pad in self._pads if pad.attached()]
        elif source := source_of(event):
            device, name, amount = source
            pad = getattr(event, "instance_id", 0) if device == "pad" else None
            if bound := self._bindings.bound_to(device, name, 1 if pad is None else self._seat(pad)):
                return self._hold((pad, name), bound, amount)
        if event.type == pygame.KEYDOWN:
            return _KEY_COMMANDS.get(event.key) or _LETTER_COMMANDS.get(keyboard.key_at(event.scancode))
        return _BUTTON_COMMANDS.get(event.button) if event.type == pygame.CONTROLLERBUTTONDOWN else None

    def _seat(self, pad: int) -> int:
        """The player who has this gamepad."""
        if pad not in self._seats:
            free = [*self._seats, None].index(None)
            self._seats[free : free + 1] = [pad]
        player = self._seats.index(pad) + 1
        return player if player <= self._bindings.players else 1

    def _hold(self, source: tuple[Any, ...], bound: tuple[int, str, int], amount: float) -> str | None:
        player, action, sign = bound
        value, before = float(sign * amount), self._held.get(source, (player, action, 0.0))[2]
        self._held[source] = player, action, value
        return f"{action}{'+' if value > 0 else '-'}" if abs(before) < 0.5 <= abs(value) else None


def source_of(event: Any) -> tuple[Device, str, float] | None:
    """The key, button or stick that an event is of, and how far that is now pushed. Up is positive."""
    if event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.scancode in _KEY_NAMES:
        return "keys", _KEY_NAMES[event.scancode], event.type == pygame.KEYDOWN
    if event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
        name = _BUTTON_NAMES.get(event.button)
        return ("pad", name, event.type == pygame.CONTROLLERBUTTONDOWN) if name else None
    if event.type == pygame.CONTROLLERAXISMOTION and event.axis in _AXIS_NAMES:
        name = _AXIS_NAMES[event.axis]
        travel = max(0.0, abs(event.value) / 32767 - _DEAD_ZONE) / (1 - _DEAD_ZONE)
        sign = 1 if (event.value > 0) != name.endswith("Y") else -1
        return "pad", name, round(travel * _STICK_STEPS) / _STICK_STEPS * sign
    return None
