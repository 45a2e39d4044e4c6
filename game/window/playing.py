"""The screen on which a level is played."""

from __future__ import annotations

import math
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pygame

from ...ecs import App
from ...levels import Level, load_level
from ...levels.level import files_of, import_warnings
from ...systems.render import OrbitCamera
from ...systems.render.scene.art import Art
from ..gameplay.briefing import count_players
from ..gameplay.outcome import Outcome
from ..gameplay.race import Racer
from ..input.actions import Controls
from ..input.bindings import WINDOW_ACTIONS, Action, Bindings, saved_at
from ..replay.recorder import Recorder
from ..replay.rewind import Rewind
from ..support.errors import place_in_game, summary
from . import hud
from .devices import source_of
from .ghost import LapGhost
from .mouse_grab import Hand
from .options import Options
from .rebinding import Rebinding
from .shell import Shell
from .split_screen import SplitScreen
from .stage import CAMERA_HELP, Stage
from .widgets import Hint, parsed

_REWIND_SPEEDS = (1.0, 5.0)  # seconds of game a second: at first, and at most
_REWIND_GAIN = 1.6  # of that speed, for each second that the key is held
_AFTERMATH = 2.5  # s for which a lost game runs on; then it waits, so that there is little to rewind
_CARD_DELAY, _CARD_SLIDE = 0.5, 0.35  # s
_LOOK_FOR_CHANGES = 0.3  # s between looks at the level's file
_GHOST_SHARE, _GHOST_SECONDS = 0.25, 0.02  # of a frame, and at most, for simulating a ghost's replay
_YAW_STEP = 1 / 512  # rad; finer turns of the camera would only swell recordings
_SHARED_HINTS: list[Hint] = [("Z", "hold to rewind"), ("R", "restart"), ("P", "help")]
_HELP: list[Hint] = [
    ("P", "carry on"),
    ("Enter", "change the controls"),
    ("Z", "hold to rewind"),
    ("R", "restart"),
    *CAMERA_HELP,
]


class Playing(Stage):
    """`leave` is called for Esc, and `onward`, if there is a next level, for Enter after a win."""

    def __init__(
        self,
        shell: Shell,
        level: Level,
        app: App,
        options: Options,
        *,
        leave: tuple[str, Callable[[], object]],
        onward: Callable[[], object] | None = None,
    ) -> None:
        shell.wait_for(lambda: app.prepare())
        super().__init__(shell, app, options)
        self._leave, self._onward = leave, onward
        self._stamps: dict[Path, tuple[int, int] | None] = {}
        self._since_look = 0.0
        self._broken_file = self._fault = ""
        self._rewinding = self._rewind_owed = self._card_age = 0.0
        self._pointer = pygame.mouse.get_pos()
        self._begin(level)

    def _begin(self, level: Level) -> None:
        app = self.app
        self._level, self._start = level, app.snapshot()
        self._stamps = {path: _stamp(path) for path in files_of(level)} | self._stamps
        self._controls, self._rewind = Controls.of(app), None if self.ticker else Rewind(app)
        self._hand = Hand(app.world, self._controls)
        self._first_view = OrbitCamera(app.world).view(app.world)
        for problem in import_warnings(level):
            print(problem, file=sys.stderr)
        declared = [entity[Action] for entity in app.world.query(Action)]
        players = len(self.seats) if self.ticker else count_players(app.world)
        self._bindings = self.shell.devices.bindings = Bindings(declared, players)
        self._rebinding: Rebinding | None = None
        try:
            self._bindings.load(saved_at(level.name))
        except ValueError as error:
            print(f"warning: {error}", file=sys.stderr)
        self.ghost = ghost = LapGhost() if len(app.world.query(Racer)) else None
        if ghost and (path := level.path):
            self.shell.wait_for(lambda: ghost.open(path.with_suffix(".replay"), self.options.plugins()))
        if ghost:
            app.after_tick.append(ghost.watch)
        record = self.options.record
        self._recorder = Recorder(app, record, level=level) if record else None

    def close(self) -> None:
        super().close()
        if self.shell.devices.bindings is self._bindings:
            self.shell.devices.bindings = Bindings()
        self._end_recording()

    def _end_recording(self) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.close()

    def handle(self, event: Any, command: str | None) -> None:
        if self._rebinding:
            self._rebinding.handle(event, command, self.shell.renderer.canvas.scale)
            self._rebinding = self._rebinding if self._rebinding.open else None
            return
        if self.paused and source_of(event) in (("keys", "Enter", 1), ("pad", "A", 1)):
            self._rebinding = Rebinding(self._bindings, saved_at(self._level.name))
            return
        self._send_actions()
        if self.ticker:  # time is its alone
            super().handle(event, None if command == "slow" else command)
            if command == "back":
                self._leave[1]()
            return
        if self._handle_mouse(event):
            return
        super().handle(event, command)
        result = self.app.world.resource(Outcome).result
        card_is_up = self._card_age > _CARD_DELAY + _CARD_SLIDE
        by_pad = command == "jump+" and event.type == pygame.CONTROLLERBUTTONDOWN and card_is_up
        if command == "back":
            self._leave[1]()
        elif command == "restart" or (result == "lost" and (command == "confirm" or by_pad)):
            self._restart()
        elif result == "won" and (command == "confirm" or by_pad):
            (self._onward or self._leave[1])()
        elif command == "step":
            self.paused = True
            self._run(self.app.tick)
            self.alpha = 1.0
        elif command == "step_back":
            self.paused = True
            self._go_back(1)

    def _handle_mouse(self, event: Any) -> bool:
        """Returns whether the hand took the event, which the camera then does not see."""
        self._pointer = getattr(event, "pos", self._pointer)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            return self._hand.close_on(event.pos, self.view, self.pane_size)
        if event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            self._hand.open()
        elif event.type == pygame.MOUSEWHEEL and self._hand.holding:
            self._hand.reach(event.y)
            return True
        return False

    def _send_actions(self) -> None:
        for seat, player in enumerate(self.seats, 1):
            for action in self._bindings.labels:
                if action not in WINDOW_ACTIONS:
                    self._controls.set(action, self.shell.devices.value(seat, action), player=player)

    def frame(self, seconds: float) -> None:
        self._reload_if_saved(seconds)
        self._send_actions()
        for player in self.seats:
            yaw = (
                round(math.remainder(self.screens.camera_of(player).heading, math.tau) / _YAW_STEP)
                * _YAW_STEP
            )
            self._controls.set("view_yaw", yaw, player=player)
        self._hand.move(self._pointer, self.view, self.pane_size)
        world, self.simulating = self.app.world, 0.0
        result = world.resource(Outcome).result
        over = result == "lost" and self.decided_at is not None and world.time > self.decided_at + _AFTERMATH
        rewinds = self.shell.devices["rewind"] and not (self._rebinding or self.ticker)
        self._rewinding = self._rewinding + seconds if rewinds else 0.0
        if self._rewinding:
            speed = min(_REWIND_SPEEDS[0] + _REWIND_GAIN * self._rewinding, _REWIND_SPEEDS[1])
            ticks, self._rewind_owed = divmod(self._rewind_owed + speed * seconds / world.dt, 1)
            self._go_back(int(ticks))
        elif not self.ticker and (self.paused or over or self._fault or self._broken_file):
            self._controls.flush()
        else:
            self._run(lambda: self.advance(seconds))
        if self.ghost:
            started = time.perf_counter()
            self.ghost.simulate(min(_GHOST_SHARE * seconds, _GHOST_SECONDS))
            self.simulating += time.perf_counter() - started
        self._card_age = self._card_age + seconds if result and not self._rewinding else 0.0
        self.draw_world(seconds, self._hand.lines())
        self._draw_hud()

    def _run(self, ticks: Callable[[], object]) -> None:
        try:
            if not self._fault:
                ticks()
        except ValueError as error:  # such as a body that a level's own forces have flung to infinity
            self._fault = summary(error)
            if place_in_game(error):
                traceback.print_exception(error)

    def _go_back(self, ticks: int) -> None:
        if self._rewind and self._rewind.rewind(ticks):
            self._fault = ""
        self._controls.flush()
        self.alpha = 1.0

    def _restart(self) -> None:
        self._hand.open()
        self.app.restore(self._start)
        self._controls.flush()
        self.paused, self._fault = False, ""
        self.camera.following = True
        self.camera.view(self.app.world)

    def _reload_if_saved(self, seconds: float) -> None:
        self._since_look += seconds
        if self._since_look < _LOOK_FOR_CHANGES or self._level.path is None or self.ticker:
            return
        self._since_look, path = 0.0, self._level.path
        files = [*self._stamps, *self.app.world.storage.scratch(Art).files]
        before, self._stamps = self._stamps, {file: _stamp(file) for file in files}
        if all(self._stamps[file] == stamp for file, stamp in before.items()):
            return

        def load() -> tuple[Level, App]:
            level = load_level(path, overrides=self._level.overrides)
            app = self.options.load(level)
            app.prepare()
            return level, app

        try:
            level, self.app = self.shell.wait_for(load)
        except (ValueError, OSError) as error:
            self._broken_file = str(error).replace(str(path), path.name)
            return
        self._end_recording()
        self.time_systems(False)
        first_view, self._broken_file, self._fault = self._first_view, "", ""
        self._begin(level)
        if self._first_view != first_view:  # otherwise the designer keeps the angle that they had chosen
            self.screens = SplitScreen(self.app.world)
        self.announce(f"Reloaded {path.name}", "lime")

    def _rebound(self, hints: Sequence[Hint]) -> list[Hint]:
        return [(" ".join(map(self._bindings.stand_in, keys.split())), does) for keys, does in hints]

    def _draw_hud(self) -> None:
        canvas, world = self.shell.renderer.canvas, self.app.world
        if self._broken_file:
            advice = "Fix it and save again: the level reloads by itself."
            hud.draw_problem(canvas, "The level's file has a problem", self._broken_file, advice)
        elif self._fault:
            advice = "Esc leaves." if self.ticker else "Z rewinds, and R restarts."
            hud.draw_problem(canvas, "The simulation stopped", self._fault, advice)
        if self._rebinding:
            self._rebinding.draw(canvas)
        if self._rebinding or not self.hud_shown:
            return
        briefing, outcome = hud.briefing_of(world), world.resource(Outcome)
        if self._rewinding and self._rewind:
            hud.draw_rewinding(canvas, self._rewind.available > 0)
        elif status := getattr(self.ticker, "status", ""):
            hud.draw_badge(canvas, status)
        elif self.news:
            hud.draw_badge(canvas, *self.news)
        elif self.paused and not self.ticker:
            hud.draw_badge(canvas, f"Paused at tick {world.tick}")
        elif self.slow:
            hud.draw_badge(canvas, "Slow motion")
        self.draw_status(self._level.name)
        grabbing: list[Hint] = [("Drag", "grab and throw")] if briefing.grab else []
        own = self._rebound([*map(parsed, briefing.controls)] or grabbing)
        hud.draw_controls(canvas, own, self._rebound(_SHARED_HINTS[2:] if self.ticker else _SHARED_HINTS))
        leave = ("Esc", self._leave[0])
        if self.paused:
            hud.draw_help(canvas, [*self._rebound(_HELP[:2] if self.ticker else _HELP), *grabbing, leave])
        elif self._card_age > _CARD_DELAY and self.decided_at is not None:
            first = [("Enter", "next level")] if self._onward else []
            hints = [*first, ("R", "play again")] if outcome.result == "won" else _SHARED_HINTS[:2]
            hints = [] if self.ticker else hints
            shown = min(1.0, (self._card_age - _CARD_DELAY) / _CARD_SLIDE)
            hud.draw_outcome(canvas, outcome, self.decided_at, [*self._rebound(hints), leave], shown)


def _stamp(path: Path | None) -> tuple[int, int] | None:
    try:
        status = path.stat() if path else None
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size) if status else None
