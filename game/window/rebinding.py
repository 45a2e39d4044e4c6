"""The pause menu's page on which players change their keys and buttons."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pygame

from ...systems.render import Canvas
from ..input.bindings import STICKS, Bindings
from . import keyboard
from . import widgets as ui
from .devices import source_of
from .widgets import ACCENT, MUTED, Area

_ROW, _LABELS, _CELL, _HEAD, _FOOT = 30, 190, 290, 96, 60
_ROWS_SHOWN, _PLAYERS_SHOWN = 16, 2
# These work the page whatever has been bound, so that no player can lock themselves out.
_STEPS = {"Up": (-1, 0), "Down": (1, 0), "Left": (0, -1), "Right": (0, 1)}


class Rebinding:
    """A row for each side of each action, and a column for each player. Each change is saved at once."""

    def __init__(self, bindings: Bindings, path: Path) -> None:
        self.open = True
        self._bindings, self._path = bindings, path
        self._rows: list[tuple[str, int, str]] = []
        for action, label in bindings.labels.items():
            if bindings.is_axis(action):
                more, _, less = label.partition(" / ")
                self._rows += [(action, 1, more), (action, -1, less or f"{more}, reversed")]
            else:
                self._rows.append((action, 1, label))
        self._row = self._column = 0
        self._listening = False
        self._cells: dict[tuple[int, int], Area] = {}
        self._problem = ""

    def handle(self, event: Any, command: str | None, scale: float) -> None:
        device, name, amount = source_of(event) or ("keys", "", 0.0)
        name = name if abs(amount) >= 0.5 else ""
        if command == "back" or (command == "pause" and not name):
            self.open, self._listening = self._listening, False
        elif self._listening:
            action, sign, _ = self._rows[self._row]
            if name and (name not in STICKS or self._bindings.is_axis(action)):
                self._bindings.rebind(self._column + 1, action, sign, device, name, 1 if amount > 0 else -1)
                self._save()
        elif name in _STEPS:
            self._row = (self._row + _STEPS[name][0]) % len(self._rows)
            self._column = (self._column + _STEPS[name][1]) % self._bindings.players
        elif (device, name) in (("keys", "Enter"), ("pad", "A")):
            self._listening = True
        elif (device, name) in (("keys", "Delete"), ("pad", "Y")):
            self._bindings.reset()
            self._save()
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            for cell, area in self._cells.items():
                if ui.inside((event.pos[0] / scale, event.pos[1] / scale), area):
                    (self._row, self._column), self._listening = cell, True

    def _save(self) -> None:
        self._listening, self._problem = False, ""
        try:
            self._bindings.save(self._path)
        except OSError as error:
            self._problem = f"Not saved: {error}"

    def draw(self, canvas: Canvas) -> None:
        rows = _window(self._row, len(self._rows), _ROWS_SHOWN)
        columns = _window(self._column, self._bindings.players, _PLAYERS_SHOWN)
        width, height = _LABELS + _CELL * len(columns) + 48, _HEAD + _ROW * len(rows) + _FOOT
        left, top = (canvas.width - width) / 2, (canvas.height - height) / 2
        ui.panel(canvas, left, top, width, height, 0.94)
        canvas.text("Controls", left + 24, top + 36, size=26, bold=True)
        self._cells = {}
        for across, column in enumerate(columns):
            x = left + 24 + _LABELS + _CELL * across
            canvas.text(f"Player {column + 1}", x + 10, top + _HEAD - 18, size=15, color=ACCENT, bold=True)
            for down, row in enumerate(rows):
                y, chosen = top + _HEAD + _ROW * down, (row, column) == (self._row, self._column)
                self._cells[row, column] = x, y, _CELL, _ROW
                if not across:
                    label = ui.fitted(canvas, self._rows[row][2], _LABELS - 10, 15)
                    canvas.text(label, left + 24, y + _ROW / 2, size=15, color=MUTED)
                if chosen:
                    canvas.box(x, y + 1, _CELL, _ROW - 2, color=ACCENT, radius=8)
                text = "Press a key or a button…" if chosen and self._listening else self._text(row, column)
                text = ui.fitted(canvas, text, _CELL - 20, 15)
                canvas.text(text, x + 10, y + _ROW / 2, size=15, color="ink" if chosen else "white")
        hints = [("↑ ↓", "choose"), ("Enter", "change"), ("Del", "defaults"), ("Esc", "back")]
        ui.draw_hints(canvas, hints, left + 24, top + height - 30, cap=MUTED)
        canvas.text(self._problem, left + 24, top + height + 18, size=15, color="coral")

    def _text(self, row: int, column: int) -> str:
        (action, sign, _), table = self._rows[row], self._bindings.table
        keys = [keyboard.printed(key) for key, it in table[column + 1, action, "keys"].items() if it == sign]
        pad = [key for key, it in table[column + 1, action, "pad"].items() if it == sign or key in STICKS]
        return " · ".join(filter(None, [", ".join(keys), "pad " * bool(pad) + ", ".join(pad)])) or "–"


def _window(chosen: int, count: int, shown: int) -> range:
    first = max(0, min(chosen - shown // 2, count - shown))
    return range(first, min(first + shown, count))
