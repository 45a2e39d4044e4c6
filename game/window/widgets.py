"""The few shapes that every screen is made of, and their colours and measures, in canvas units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ...systems.render import Canvas
from .keyboard import label

Hint: TypeAlias = tuple[str, str]
"""Keys, with spaces between them, and what they do."""
Area: TypeAlias = tuple[float, float, float, float]

MARGIN = 24
MUTED = "#c3cde0"
ACCENT = "gold"
HINT_HEIGHT = 40
_KEY_HEIGHT = 24
_HINT_GAP = 18


def panel(canvas: Canvas, x: float, y: float, width: float, height: float, opacity: float = 0.78) -> None:
    canvas.box(x, y, width, height, opacity=opacity, radius=12)


def bar(canvas: Canvas, x: float, y: float, width: float, fraction: float, color: str) -> None:
    canvas.box(x, y, width, 6, color="white", opacity=0.2, radius=3)
    canvas.box(x, y, width * min(max(fraction, 0), 1), 6, color=color, radius=3)


def inside(point: tuple[float, float], area: Area) -> bool:
    return 0 <= point[0] - area[0] < area[2] and 0 <= point[1] - area[1] < area[3]


def clock(seconds: float) -> str:
    minutes, tenths = divmod(int(seconds * 10 + 1e-6), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def wrapped(canvas: Canvas, text: str, width: float, size: float, max_lines: int) -> list[str]:
    """At most `max_lines` lines, the last of which ends in an ellipsis if there was more."""
    rows: list[str] = []
    for paragraph in text[: 400 * max_lines].splitlines():
        row = ""
        for word in paragraph.split():
            if row and canvas.measure(f"{row} {word}", size=size) > width:
                rows.append(row)
                row = ""
            row = f"{row} {word}".lstrip()
        rows.append(row)
    if len(rows) > max_lines:
        rows[max_lines - 1 :] = [rows[max_lines - 1] + " …"]
    return [fitted(canvas, row, width, size) for row in rows]


def fitted(canvas: Canvas, text: str, width: float, size: float, *, bold: bool = False) -> str:
    while len(text) > 2 and canvas.measure(text, size=size, bold=bold) > width:
        text = text[: min(len(text) - 2, len(text) * 9 // 10)] + "…"
    return text


def parsed(control: str) -> Hint:
    keys, colon, action = control.partition(":")
    return (keys, action.strip()) if colon else ("", control)


def _labels(hint: Hint) -> list[str]:
    return [label(key) for key in hint[0].split()]


def _key_width(canvas: Canvas, key: str) -> float:
    return max(_KEY_HEIGHT, canvas.measure(key, size=13, bold=True) + 14)


def hint_width(canvas: Canvas, hint: Hint) -> float:
    return sum(_key_width(canvas, key) + 4 for key in _labels(hint)) + 4 + canvas.measure(hint[1], size=15)


def draw_hint(canvas: Canvas, hint: Hint, x: float, y: float, *, cap: str = "white") -> None:
    for key in _labels(hint):
        width = _key_width(canvas, key)
        canvas.box(x, y - _KEY_HEIGHT / 2, width, _KEY_HEIGHT, color=cap, opacity=0.94, radius=6)
        canvas.text(key, x + width / 2, y, size=13, color="ink", bold=True, align="center")
        x += width + 4
    canvas.text(hint[1], x + 4, y, size=15)


def hints_width(canvas: Canvas, hints: Sequence[Hint]) -> float:
    return sum(hint_width(canvas, hint) + _HINT_GAP for hint in hints) - _HINT_GAP


def draw_hints(canvas: Canvas, hints: Sequence[Hint], x: float, y: float, *, cap: str = "white") -> None:
    """In a row that starts at x and is centred on y."""
    for hint in hints:
        draw_hint(canvas, hint, x, y, cap=cap)
        x += hint_width(canvas, hint) + _HINT_GAP


def in_rows(canvas: Canvas, hints: Sequence[Hint], width: float) -> list[list[Hint]]:
    rows: list[list[Hint]] = []
    for hint in hints:
        if not rows or hints_width(canvas, [*rows[-1], hint]) > width:
            rows.append([])
        rows[-1].append(hint)
    return rows
