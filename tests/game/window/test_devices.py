"""Keyboards of other layouts, and gamepads that come and go."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pygame = pytest.importorskip("pygame")

LABELS = """
import json, subprocess, sys, pygame
from polhode.game.window import keyboard
from polhode.game.window.devices import Devices
labels = {}
for layout, variant in [("us", ""), ("de", ""), ("fr", ""), ("us", "dvorak"), ("us", "colemak")]:
    subprocess.run(["setxkbmap", "-layout", layout, "-variant", variant], check=True)
    pygame.display.init()
    devices, keys = Devices(), keyboard.STEERING + keyboard.COMMANDS
    events = [pygame.event.Event(pygame.KEYDOWN, scancode=keyboard._bound()[key], key=0) for key in keys]
    labels[variant or layout] = "".join(map(keyboard.label, keys)), list(map(devices.take, events))
    pygame.quit()
print(json.dumps(labels))
"""


@pytest.mark.skipif(not (shutil.which("xvfb-run") and shutil.which("setxkbmap")), reason="needs Xvfb")
def test_the_hud_names_the_keys_that_work_on_each_layout():
    command = ["xvfb-run", "-a", "-s", "-noreset", sys.executable, "-c", LABELS]
    output = subprocess.check_output(command, env=os.environ | {"SDL_VIDEODRIVER": "x11"}, text=True)
    layouts = json.loads(output.splitlines()[-1])
    assert {name: labels[:7] for name, (labels, _) in layouts.items()} == {
        **{"us": "WASDQEZ", "de": "WASDQEY", "fr": "ZQSDAEW", "dvorak": ",AOE'.;", "colemak": "WARSQFZ"}
    }
    assert layouts["de"][0][11:] == "PTRCM.,"
    for labels, commands in layouts.values():
        assert len(set(labels)) == len(labels) and commands == layouts["us"][1] and None not in commands


@pytest.mark.skipif(sys.platform != "linux", reason="finds pygame's SDL in /proc")
def test_a_gamepad_that_came_and_went_unseen_loses_no_event(gl):
    from polhode.game.window.devices import Devices, pending_events

    devices = Devices()
    maps = Path("/proc/self/maps").read_text().split()
    sdl = ctypes.CDLL(next(word for word in maps if "/libSDL2-2" in word))
    pending_events()
    assert sdl.SDL_JoystickDetachVirtual(sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)) == 0
    pygame.event.post(pygame.event.Event(pygame.CONTROLLERDEVICEADDED, device_index=7))
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE, scancode=pygame.KSCAN_ESCAPE))
    assert "back" in [devices.take(event) for event in pending_events()]
