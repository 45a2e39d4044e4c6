"""Turns keys and gamepads into the game's actions and the window's commands."""

from __future__ import annotations

import contextlib
from typing import Any

import pygame
from pygame import _sdl2
from pygame._sdl2 import controller

from . import keyboard

_KEY_ACTIONS = {
    pygame.KSCAN_D: ("move_x", 1),
    pygame.KSCAN_A: ("move_x", -1),
    pygame.KSCAN_W: ("move_y", 1),
    pygame.KSCAN_S: ("move_y", -1),
    pygame.KSCAN_RIGHT: ("move_x", 1),
    pygame.KSCAN_LEFT: ("move_x", -1),
    pygame.KSCAN_UP: ("move_y", 1),
    pygame.KSCAN_DOWN: ("move_y", -1),
    pygame.KSCAN_E: ("turn", 1),
    pygame.KSCAN_Q: ("turn", -1),
    pygame.KSCAN_SPACE: ("jump", 1),
    pygame.KSCAN_LSHIFT: ("brake", 1),
    pygame.KSCAN_RSHIFT: ("brake", 1),
    pygame.KSCAN_Z: ("rewind", 1),
    pygame.KSCAN_BACKSPACE: ("rewind", 1),
    pygame.KSCAN_L: ("look_x", 1),
    pygame.KSCAN_J: ("look_x", -1),
    pygame.KSCAN_I: ("look_y", 1),
    pygame.KSCAN_K: ("look_y", -1),
}
_BUTTON_ACTIONS = {
    pygame.CONTROLLER_BUTTON_A: ("jump", 1),
    pygame.CONTROLLER_BUTTON_B: ("brake", 1),
    pygame.CONTROLLER_BUTTON_X: ("rewind", 1),
    pygame.CONTROLLER_BUTTON_RIGHTSHOULDER: ("turn", 1),
    pygame.CONTROLLER_BUTTON_LEFTSHOULDER: ("turn", -1),
    pygame.CONTROLLER_BUTTON_DPAD_RIGHT: ("move_x", 1),
    pygame.CONTROLLER_BUTTON_DPAD_LEFT: ("move_x", -1),
    pygame.CONTROLLER_BUTTON_DPAD_UP: ("move_y", 1),
    pygame.CONTROLLER_BUTTON_DPAD_DOWN: ("move_y", -1),
}
_AXIS_ACTIONS = {
    pygame.CONTROLLER_AXIS_LEFTX: ("move_x", 1),
    pygame.CONTROLLER_AXIS_LEFTY: ("move_y", -1),
    pygame.CONTROLLER_AXIS_RIGHTX: ("look_x", 1),
    pygame.CONTROLLER_AXIS_RIGHTY: ("look_y", -1),
    pygame.CONTROLLER_AXIS_TRIGGERRIGHT: ("jump", 1),
    pygame.CONTROLLER_AXIS_TRIGGERLEFT: ("rewind", 1),
}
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

GAME_ACTIONS = ("move_x", "move_y", "turn", "jump", "brake")
"""Those that reach the simulation. The others steer the camera and time."""


def pending_events() -> list[Any]:
    """As `pygame.event.get`.

    pygame 2.6 raises SystemError, and loses all the other events, on the removal of a joystick whose arrival
    it did not see in time. A gamepad's removal also comes as an event of another type, which is the one used.
    """
    pygame.event.clear(pygame.JOYDEVICEREMOVED)
    return pygame.event.get(pump=False)


class Devices:
    """What is held now. An action is the sum of its keys, buttons and sticks, kept within ±1."""

    def __init__(self) -> None:
        self._held: dict[tuple[Any, ...], tuple[str, float]] = {}
        self._pads: list[Any] = []
        controller.init()
        keyboard.layout_changed()

    def __getitem__(self, action: str) -> float:
        return max(-1.0, min(1.0, sum(value for name, value in self._held.values() if name == action)))

    def take(self, event: Any) -> str | None:
        """Note an event. Returns the command that it gives, or the action that it has just pushed.

        An action comes with its sign, as in "move_y-", so that menus can be worked with anything that steers.
        """
        if event.type == pygame.CONTROLLERDEVICEADDED:
            with contextlib.suppress(pygame.error, _sdl2.error):  # it may have been unplugged since
                self._pads.append(controller.Controller(event.device_index))
        elif event.type == pygame.KEYMAPCHANGED:
            keyboard.layout_changed()
        elif event.type in (pygame.WINDOWFOCUSLOST, pygame.CONTROLLERDEVICEREMOVED):
            self._held.clear()
            self._pads = [pad for pad in self._pads if pad.attached()]
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
            down = event.type == pygame.KEYDOWN
            if event.scancode in _KEY_ACTIONS:
                return self._hold(("key", event.scancode), _KEY_ACTIONS[event.scancode], down)
            command = _KEY_COMMANDS.get(event.key) or _LETTER_COMMANDS.get(keyboard.key_at(event.scancode))
            return command if down else None
        elif event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
            down = event.type == pygame.CONTROLLERBUTTONDOWN
            if event.button in _BUTTON_ACTIONS:
                return self._hold(("button", event.button), _BUTTON_ACTIONS[event.button], down)
            return _BUTTON_COMMANDS.get(event.button) if down else None
        elif event.type == pygame.CONTROLLERAXISMOTION and event.axis in _AXIS_ACTIONS:
            travel = max(0.0, abs(event.value) / 32767 - _DEAD_ZONE) / (1 - _DEAD_ZONE)
            amount = round(travel * _STICK_STEPS) / _STICK_STEPS * (1 if event.value > 0 else -1)
            return self._hold(("axis", event.axis), _AXIS_ACTIONS[event.axis], amount)
        return None

    def _hold(self, source: tuple[Any, ...], binding: tuple[str, int], amount: float) -> str | None:
        action, value = binding[0], float(binding[1] * amount)
        before = self._held.get(source, (action, 0.0))[1]
        self._held[source] = action, value
        return f"{action}{'+' if value > 0 else '-'}" if abs(before) < 0.5 <= abs(value) else None
