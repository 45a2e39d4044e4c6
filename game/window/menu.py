"""The menu: a list of levels, in front of the chosen one playing itself."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pygame

from ...ecs import App
from ...levels import Level, bundled_levels, load_level
from ...systems.render import OrbitCamera, View
from ..gameplay.loading import load_app
from ..gameplay.outcome import Outcome
from ..replay.player import Replay, ReplayPlayer
from . import hud
from . import widgets as ui
from .options import Options
from .playing import Playing
from .shell import Closed, Screen, Shell
from .widgets import ACCENT, MUTED, Area

_CAMPAIGN = ("marble", "lander", "siege", "tumble", "playground", "rally")  # the others follow these
_LEFT, _WIDTH = 64, 340
_LIST_TOP, _LIST_BOTTOM, _ROW = 216, 150, 50
_SHIFT = 0.24  # of the camera's distance: how far it looks to the left, to keep the level clear of the list
_LINGER = 3.0  # s after a replay's end, before it starts over
_FADE = 0.3  # s


@dataclass
class _Preview:
    level: Level
    app: App
    player: ReplayPlayer | None

    @classmethod
    def of(cls, path: Path) -> _Preview:
        level, recorded = load_level(path), path.with_suffix(".replay")
        player = ReplayPlayer(Replay.read(recorded)) if recorded.is_file() else None
        app = player.app if player else load_app(level)
        app.prepare()
        return cls(level, app, player)


class Menu(Screen):
    def __init__(self, shell: Shell, options: Options) -> None:
        self._shell, self._options = shell, options
        self._paths = bundled_levels()
        self._names = [name for name in _CAMPAIGN if name in self._paths]
        self._names += [name for name in self._paths if name not in _CAMPAIGN]
        self._previews: dict[str, _Preview] = {}
        self._chosen = 0
        self._won: set[str] = set()
        self._shown: tuple[str, OrbitCamera] | None = None
        self._age = self._ended_for = 0.0

    def handle(self, event: Any, command: str | None) -> None:
        before = self._chosen
        if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            point = self._shell.on_canvas(event.pos)
            for index in range(len(self._names)):
                if ui.inside(point, self._row(index)):
                    self._chosen = index
                    command = "confirm" if getattr(event, "button", 0) == pygame.BUTTON_LEFT else None
        elif event.type == pygame.KEYDOWN and 0 <= event.key - pygame.K_1 < min(len(self._names), 9):
            self._chosen, command = event.key - pygame.K_1, "confirm"
        if command in ("move_y+", "move_y-"):
            self._chosen = (self._chosen + (1 if command == "move_y-" else -1)) % len(self._names)
        if command == "back":
            raise Closed
        if command in ("confirm", "jump+"):
            self._play(self._chosen)
        elif self._chosen != before:
            self._shell.speaker.play("move")

    def _play(self, index: int) -> None:
        shell, name = self._shell, self._names[index]
        shell.go(self)  # the last level's recording ends before the next one's begins
        shell.speaker.play("start")
        self._chosen = index
        level = shell.wait_for(lambda: load_level(self._paths[name]))
        app = shell.wait_for(lambda: self._options.load(level))

        def leave(onward: bool = False) -> None:
            if app.world.resource(Outcome).result == "won":
                self._won.add(name)
            self._play(index + 1) if onward else shell.go(self)

        more = index + 1 < len(self._names) and self._names[index + 1] in _CAMPAIGN
        onward = (lambda: leave(onward=True)) if more else None
        playing = Playing(shell, level, app, self._options, leave=("menu", leave), onward=onward)
        shell.go(playing, hud.title_of(level.name))

    def frame(self, seconds: float) -> None:
        name = self._names[self._chosen]
        if name not in self._previews:
            self._previews[name] = self._shell.wait_for(lambda: _Preview.of(self._paths[name]))
        preview = self._previews[name]
        app, player = preview.app, preview.player
        self._ended_for = self._ended_for + seconds if player and player.finished else 0.0
        if self._shown is None or self._shown[0] != name or self._ended_for > _LINGER:
            if player:
                player.seek(0)
            self._shown, self._age = (name, OrbitCamera(app.world)), 0.0
        self._age += seconds
        alpha = app.advance(seconds).alpha
        view = self._shown[1].view(app.world, seconds, alpha=alpha)
        self._shell.renderer.draw(app.world, _shifted(view), alpha=alpha)
        self._draw(hud.briefing_of(app.world).about or preview.level.description)

    def _row(self, index: int) -> Area:
        height = min(_ROW, (self._shell.renderer.canvas.height - _LIST_TOP - _LIST_BOTTOM) / len(self._names))
        return _LEFT - 16, _LIST_TOP + index * height, _WIDTH, height

    def _draw(self, about: str) -> None:
        canvas = self._shell.renderer.canvas
        canvas.box(0, 0, canvas.width, canvas.height, opacity=max(0.0, 0.8 * (1 - self._age / _FADE)))
        canvas.box(0, 0, 760, canvas.height, opacity=0.9, fade=True)
        canvas.text("Polhode", _LEFT - 4, 108, size=72, bold=True)
        canvas.text("Rigid-body physics that you can rewind", _LEFT, 164, size=17, color=MUTED)
        for index, name in enumerate(self._names):
            x, y, width, height = self._row(index)
            chosen, middle = index == self._chosen, y + height / 2
            if chosen:
                canvas.box(x, y + 2, width, height - 4, color=ACCENT, radius=12)
            color = "ink" if chosen else "white"
            canvas.text(str(index + 1), _LEFT, middle, size=15, color=color, opacity=0.6, bold=True)
            canvas.text(hud.title_of(name), _LEFT + 30, middle, size=24, color=color, bold=chosen)
            if name in self._won:
                color = "ink" if chosen else "lime"
                canvas.text("complete", x + width - 18, middle, size=14, color=color, align="right")
        below = self._row(len(self._names))[1] + 30
        for index, row in enumerate(ui.wrapped(canvas, about, _WIDTH - 10, 16, 3)):
            canvas.text(row, _LEFT, below + 23 * index, size=16, color=MUTED)
        ui.draw_hints(
            canvas, [("↑ ↓", "choose"), ("Enter", "play"), ("Esc", "quit")], _LEFT, canvas.height - 48
        )


def _shifted(view: View) -> View:
    x, _, z = np.subtract(view.target, view.eye)
    left = np.array([z, 0, -x]) * _SHIFT
    return View(view.eye, tuple(view.target + left), view.fov)
