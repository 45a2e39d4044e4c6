"""What playing and watching share: the camera, the pace of time, the overlay and the sounds."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pygame

from ...ecs import App, Frame, RigidBody
from ...systems import ContactBegin
from ...systems.render import Lines, OrbitCamera
from ..gameplay.avatar import Notice
from ..gameplay.outcome import Outcome
from . import hud
from .ghost import LapGhost
from .options import Options
from .shell import Screen, Shell
from .split_screen import SplitScreen
from .widgets import Hint

_SLOW_MOTION = 0.25
_DRAG_TURN = 4.0  # rad for a drag as long as the window is high
_STICK_TURN = 2.2  # rad/s
_WHEEL_ZOOM = 0.88
_OVERLAYS = (
    (),
    ("centers", "forces", "torques", "momentum", "spin", "polhodes", "trails"),
    ("centers", "contacts", "sleep", "rules"),
)
_SOFTEST_HIT, _HARDEST_HIT = 0.6, 9.0  # m/s
_HITS_A_FRAME = 3
_NEWS_SECONDS = 1.5
_TIMING_TICKS = 30  # over which each set of timings is averaged

CAMERA_HELP: list[Hint] = [
    ("Right-drag", "turn the camera"),
    ("Wheel", "zoom; press to pan"),
    ("C", "follow, or stay"),
    ("T", "slow motion"),
    (", .", "a tick back, a tick on"),
    ("F2 F3", "overlay, timings"),
    ("Tab M", "HUD, sound"),
    ("F11", "full screen"),
]


class Stage(Screen):
    """Shows a running app."""

    def __init__(self, shell: Shell, app: App, options: Options | None = None) -> None:
        self.shell, self.app, self.options = shell, app, options or Options()
        self.ticker = self.options.ticker(app) if self.options.ticker else None
        self.screens = SplitScreen(app.world, self.ticker.local_players if self.ticker else None)
        shell.speaker.replaced = {key: it for key, it in self.options.sounds.items() if isinstance(key, str)}
        self.view = self.camera.view(app.world)
        self.paused = self.slow = False
        self.alpha = 1.0
        self.ghost: LapGhost | None = None
        self.hud_shown = True
        self.decided_at: float | None = None
        """The world's time when the game was seen to be won or lost."""
        self.news: tuple[str, str] | None = None
        """The text and colour of a badge that shows for a moment."""
        self._news_left = 0.0
        self._dragging: str | None = None
        self._profile = ExitStack()
        self._spent: dict[str, float] | None = None
        self._timings: dict[str, float] = {}
        self._timed_ticks = 0
        self._frame_seconds = 1 / 60

    @property
    def camera(self) -> OrbitCamera:
        """That of the first pane, which the mouse works in."""
        return next(iter(self.screens.cameras.values()))

    @property
    def pane_size(self) -> tuple[int, int]:
        return self.shell.renderer.panes(len(self.screens.cameras))[0][2:]

    def handle(self, event: Any, command: str | None) -> None:
        overlay = self.shell.renderer.overlay
        match command:
            case "pause":
                self.paused = not self.paused
            case "slow":
                self.slow = not self.slow
            case "hud":
                self.hud_shown = not self.hud_shown
            case "camera":
                self.camera.following = not self.camera.following
            case "overlay":
                overlay.layers = _OVERLAYS[(_OVERLAYS.index(overlay.layers) + 1) % len(_OVERLAYS)]
            case "timings":
                self.time_systems(self._spent is None)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            self._dragging = "pan" if event.button == pygame.BUTTON_MIDDLE else "orbit"
        elif event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
            self._dragging = None
        elif event.type == pygame.MOUSEWHEEL:
            self.camera.zoom(_WHEEL_ZOOM**event.y)
        elif event.type == pygame.MOUSEMOTION and self._dragging:
            right, down = (pixels / self.shell.renderer.size[1] for pixels in event.rel)
            if self._dragging == "pan":
                self.camera.pan(-right, down)
            else:
                self.camera.orbit(-right * _DRAG_TURN, down * _DRAG_TURN)

    def close(self) -> None:
        self._profile.close()
        ticker, self.ticker = self.ticker, None
        if ticker:
            ticker.close()
        self.shell.renderer.overlay.layers = ()

    def time_systems(self, wanted: bool) -> None:
        self._profile.close()
        self._spent = self._profile.enter_context(self.app.profile()) if wanted else None
        self._timings, self._timed_ticks = {}, 0

    def advance(self, seconds: float) -> Frame:
        """Run the ticks of one frame, and sound what happens in them."""
        started = time.perf_counter()
        frame = (self.ticker or self.app).advance(seconds * (_SLOW_MOTION if self.slow else 1))
        self.simulating, self.alpha = time.perf_counter() - started, frame.alpha
        self._timed_ticks += frame.ticks
        self._sound_hits(frame)
        self._sound_events(frame)
        for notice in frame.events(Notice):
            self.shell.speaker.play(notice.kind)
            if notice.text:
                self.announce(notice.text, "coral" if notice.kind == "setback" else "lime")
        result = self.app.world.resource(Outcome).result
        if result and self.decided_at is None:
            self.shell.speaker.play(result)
        return frame

    def announce(self, text: str, color: str) -> None:
        self.news, self._news_left = (text, color), _NEWS_SECONDS

    def draw_world(self, seconds: float, lines: Lines | None = None) -> None:
        devices, world = self.shell.devices, self.app.world
        self._news_left -= seconds
        if self._news_left < 0:
            self.news = None
        if world.resource(Outcome).result is None:
            self.decided_at = None
        else:
            self.decided_at = min(world.time, math.inf if self.decided_at is None else self.decided_at)
        self._frame_seconds += 0.1 * (seconds - self._frame_seconds)
        for seat, player in enumerate(self.seats, 1):
            turn = (-devices.value(seat, axis) * _STICK_TURN * seconds for axis in ("look_x", "look_y"))
            self.screens.camera_of(player).orbit(*turn)
        views = self.screens.views(world, seconds, self.alpha)
        self.view = views[0]
        ghosts = self.ghost.shown(world, self.alpha) if self.ghost else ()
        self.shell.renderer.draw(world, views, alpha=self.alpha, lines=lines, ghosts=ghosts)

    @property
    def seats(self) -> Sequence[int]:
        """The player whom each set of keys, and each gamepad, steers."""
        return self.ticker.local_players if self.ticker else range(1, self.shell.devices.bindings.players + 1)

    def draw_status(self, title: str) -> None:
        canvas, world = self.shell.renderer.canvas, self.app.world
        if self.options.hud:
            self.options.hud(canvas, world)
        else:
            hud.draw_status(canvas, title, world, world.time if self.decided_at is None else self.decided_at)
        if self.shell.renderer.overlay.layers:
            hud.draw_legend(canvas, self.shell.renderer.overlay.layers)
        if self._spent is not None:
            if self._timed_ticks >= (_TIMING_TICKS if self._timings else 1):
                self._timings = {name: spent / self._timed_ticks for name, spent in self._spent.items()}
                self._spent.clear()
                self._timed_ticks = 0
            hud.draw_timings(canvas, self._timings, self._frame_seconds)

    def _sound_events(self, frame: Frame) -> None:
        """A file plays once in a frame, however many events call for it."""
        for kind, sound in self.options.sounds.items():
            if not isinstance(kind, str):
                files = (sound(event) if callable(sound) else sound for event in frame.events(kind))
                for file in dict.fromkeys(files):
                    self.shell.speaker.play_file(file)

    def _sound_hits(self, frame: Frame) -> None:
        hits = frame.events(ContactBegin)
        if not len(hits) or self.shell.speaker.muted:
            return
        reach = np.sqrt(((hits.point - self.view.target) ** 2).sum(axis=1)) / self.view.distance
        loudness = np.clip((hits.speed - _SOFTEST_HIT) / _HARDEST_HIT, 0, 1) ** 0.6 / (1 + reach * reach)
        size = self.pane_size
        for index in np.argsort(-loudness)[:_HITS_A_FRAME].tolist():
            hit = hits[index]
            bodies = [each[RigidBody] for each in (hit.a, hit.b) if each.alive and RigidBody in each]
            masses = [body.mass or 1.0 for body in bodies if body.kind == "dynamic"]
            if masses and loudness[index] > 0.02:
                side = np.clip(2 * self.view.project(hit.point, size)[0] / size[0] - 1, -1, 1)
                self.shell.speaker.hit(min(masses), loudness[index], side)
