"""The screen on which a replay is watched, with a timeline to scrub."""

from __future__ import annotations

from typing import Any

import pygame

from ..replay.player import ReplayPlayer
from . import hud
from . import widgets as ui
from .shell import Closed, Shell
from .stage import CAMERA_HELP, Stage
from .widgets import ACCENT, MARGIN, MUTED, Area, Hint

_SEEK_BUDGET = 0.03  # s of a frame that catching up with the timeline may take
_SCRUB_SPEED = 4.0  # seconds of replay a second, while a key is held
_HINTS: list[Hint] = [
    ("Space", "pause"),
    ("← →", "scrub"),
    (", .", "step"),
    ("R", "restart"),
    ("Esc", "quit"),
]


class Watching(Stage):
    def __init__(self, shell: Shell, player: ReplayPlayer) -> None:
        shell.wait_for(lambda: player.app.prepare())
        super().__init__(shell, player.app)
        self._replay, self._player = player.replay, player
        self._wanted: float | None = None  # the tick that the timeline points at, until it is reached
        self._scrubbing = False

    def handle(self, event: Any, command: str | None) -> None:
        pressed = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
        if pressed and ui.inside(self.shell.on_canvas(event.pos), self._panel()):
            self._scrubbing = True
        elif event.type == pygame.MOUSEBUTTONUP:
            self._scrubbing = False
        if self._scrubbing and hasattr(event, "pos"):
            x, _, width, _ = self._track()
            first, last = self._replay.first_tick, self._replay.last_tick
            self._go_to(first + (self.shell.on_canvas(event.pos)[0] - x) / width * (last - first))
            return
        super().handle(event, "pause" if command == "jump+" else command)
        if command == "back":
            raise Closed
        if command == "restart":
            self._go_to(self._replay.first_tick)
        elif command in ("step", "step_back"):
            self.paused = True
            self._go_to(self._position + (1 if command == "step" else -1))

    @property
    def _position(self) -> float:
        return self.app.world.tick if self._wanted is None else self._wanted

    def _go_to(self, tick: float) -> None:
        self._wanted = min(max(tick, self._replay.first_tick), self._replay.last_tick)

    def frame(self, seconds: float) -> None:
        devices, world = self.shell.devices, self.app.world
        push = devices["move_x"] - devices["rewind"]
        if push:
            self._go_to(self._position + push * _SCRUB_SPEED * seconds / world.dt)
        if self._wanted is not None:
            self.alpha, self.simulating = 1.0, seconds
            if self._player.seek(round(self._wanted), seconds=_SEEK_BUDGET) and not (push or self._scrubbing):
                self._wanted = None
        elif not self.paused and not self._player.finished:
            self.advance(seconds)
            if world.tick > self._replay.last_tick:
                self._player.seek(self._replay.last_tick)
        else:
            self.simulating = 0.0
        self.draw_world(seconds)
        if self.hud_shown:
            self._draw_hud()

    def _panel(self) -> Area:
        canvas = self.shell.renderer.canvas
        return MARGIN, canvas.height - MARGIN - 84, canvas.width - 2 * MARGIN, 84

    def _track(self) -> Area:
        x, y, width, _ = self._panel()
        return x + 20, y + 20, width - 40, 6

    def _draw_hud(self) -> None:
        canvas, world, replay = self.shell.renderer.canvas, self.app.world, self._replay
        self.draw_status(replay.name)
        ui.panel(canvas, *self._panel())
        x, y, width, _ = self._track()

        def share(tick: float) -> float:
            return (tick - replay.first_tick) / max(1, replay.last_tick - replay.first_tick)

        ui.bar(canvas, x, y, width, share(world.tick), ACCENT)
        divergence = self._player.divergence
        if divergence:
            canvas.box(x + width * share(divergence.tick) - 2, y - 7, 4, 20, color="coral", radius=2)
        canvas.box(x + width * share(self._position) - 8, y - 5, 16, 16, color="white", radius=8)
        ui.draw_hints(canvas, _HINTS, x, y + 38, cap=MUTED)
        canvas.text(f"tick {world.tick} of {replay.last_tick}", x + width, y + 38, size=15, align="right")
        if divergence and world.tick >= divergence.tick:
            hud.draw_badge(canvas, f"Differs from the recording since tick {divergence.tick}", "coral")
        elif self._player.finished:
            hud.draw_badge(canvas, f"The end: {replay.outcome}" if replay.outcome else "The end")
        elif self.paused or self.slow:
            hud.draw_badge(canvas, "Paused" if self.paused else "Slow motion")
        if self.paused:
            hud.draw_help(canvas, CAMERA_HELP)
