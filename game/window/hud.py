"""What is written over a level: its goal, the score, the controls, and cards for what interrupts it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...ecs import World
from ...systems.render import Canvas, DebugOverlay
from ..gameplay.briefing import Briefing
from ..gameplay.facts import Fact, facts
from ..gameplay.outcome import Outcome
from ..gameplay.rules import TimeLimit
from . import widgets as ui
from .widgets import ACCENT, HINT_HEIGHT, MARGIN, MUTED, Hint

_GOAL_WIDTH = 380
_MAX_PROBLEMS = 12  # lines
_MAX_SYSTEMS = 12
_LEGEND = {
    "centers": "centre of mass",
    "forces": "force",
    "torques": "torque",
    "momentum": "L",
    "spin": "ω",
    "polhodes": "polhode",
    "contacts": "contact",
    "wheels": "wheel",
    "parents": "parent",
    "rules": "contact rule",
    "sleep": "asleep",
}


def briefing_of(world: World) -> Briefing:
    return next((entity[Briefing] for entity in world.query(Briefing)), None) or Briefing()


def title_of(name: str) -> str:
    return name[:1].upper() + name[1:]


def draw_status(canvas: Canvas, title: str, world: World, seconds: float) -> None:
    """The title and goal at the top left, and the facts and the time at the top right."""
    x = canvas.width - MARGIN
    clock = [] if len(world.query(TimeLimit)) else [Fact("Time", ui.clock(seconds))]
    for label, text, fraction, warning in reversed([*facts(world), *clock]):
        color = "coral" if warning else "white"
        width = 32 + max(56, canvas.measure(text, size=24, bold=True), canvas.measure(label, size=13))
        x -= width
        ui.panel(canvas, x, MARGIN, width, 68)
        lift = 0 if fraction is None else 4
        canvas.text(label, x + 16, MARGIN + 20 - lift, size=13, color=MUTED)
        canvas.text(text, x + 16, MARGIN + 44 - 2 * lift, size=24, bold=True, color=color)
        if fraction is not None:
            ui.bar(canvas, x + 16, MARGIN + 53, width - 32, fraction, "coral" if warning else ACCENT)
        x -= 8
    room = max(120, min(_GOAL_WIDTH, x - MARGIN - 36))
    goal = ui.wrapped(canvas, briefing_of(world).goal, room, 15, 4)
    title = ui.fitted(canvas, title_of(title), room, 22, bold=True)
    width = max([canvas.measure(title, size=22, bold=True), *(canvas.measure(row, size=15) for row in goal)])
    ui.panel(canvas, MARGIN, MARGIN, width + 36, 48 + 20 * len(goal))
    canvas.text(title, MARGIN + 18, MARGIN + 24, size=22, bold=True)
    for index, row in enumerate(goal):
        canvas.text(row, MARGIN + 18, MARGIN + 49 + 20 * index, size=15, color=MUTED)


def draw_controls(canvas: Canvas, own: Sequence[Hint], shared: Sequence[Hint]) -> None:
    """The level's own at the bottom left, and those of every level at the bottom right."""
    bottom = canvas.height - MARGIN - HINT_HEIGHT
    width = ui.hints_width(canvas, shared) + 24
    ui.panel(canvas, canvas.width - MARGIN - width, bottom, width, HINT_HEIGHT)
    ui.draw_hints(canvas, shared, canvas.width - MARGIN - width + 10, bottom + HINT_HEIGHT / 2, cap=MUTED)
    rows = ui.in_rows(canvas, own, canvas.width - 2 * MARGIN - width - 40)[:4]
    if rows:
        top = bottom - 32 * (len(rows) - 1)
        widest = max(ui.hints_width(canvas, row) for row in rows)
        ui.panel(canvas, MARGIN, top, widest + 24, bottom + HINT_HEIGHT - top)
        for index, row in enumerate(rows):
            ui.draw_hints(canvas, row, MARGIN + 10, top + HINT_HEIGHT / 2 + 32 * index)


def draw_badge(canvas: Canvas, text: str, color: str = ACCENT) -> None:
    width = canvas.measure(text, size=17, bold=True) + 40
    canvas.box((canvas.width - width) / 2, 122, width, 38, color=color, radius=19)
    canvas.text(text, canvas.width / 2, 141, size=17, color="ink", bold=True, align="center")


def draw_rewinding(canvas: Canvas, available: bool) -> None:
    canvas.box(0, 0, canvas.width, canvas.height, color="blue", opacity=0.2)
    draw_badge(canvas, "← Rewinding" if available else "This is as far back as it goes", "sky")


def draw_outcome(
    canvas: Canvas, outcome: Outcome, seconds: float, hints: Sequence[Hint], shown: float
) -> None:
    """`shown` goes from 0 to 1 as the card slides in."""
    won = outcome.result == "won"
    title, color = ("Level complete", "lime") if won else ("Not this time", "coral")
    width = max(480, ui.hints_width(canvas, hints) + 72)
    rows = ui.wrapped(canvas, outcome.reason, width - 72, 18, 3) + ([ui.clock(seconds)] if won else [])
    height, middle = 150 + 28 * len(rows), canvas.width / 2
    top = canvas.height - 104 - height + (1 - shown) ** 3 * (height + 110)
    ui.panel(canvas, middle - width / 2, top, width, height, 0.9)
    canvas.text(title, middle, top + 48, size=40, color=color, bold=True, align="center")
    for index, row in enumerate(rows):
        canvas.text(row, middle, top + 94 + 28 * index, size=18, color=MUTED, align="center")
    ui.draw_hints(canvas, hints, middle - ui.hints_width(canvas, hints) / 2, top + height - 36)


def draw_help(canvas: Canvas, hints: Sequence[Hint]) -> None:
    """A list down the right side, which leaves the middle free for stepping through a scene."""
    width = max(ui.hint_width(canvas, hint) for hint in hints) + 36
    x, y = canvas.width - MARGIN - width, MARGIN + 80
    ui.panel(canvas, x, y, width, 32 * len(hints) + 24, 0.86)
    for index, hint in enumerate(hints):
        ui.draw_hint(canvas, hint, x + 16, y + 28 + 32 * index, cap=MUTED)


def draw_problem(canvas: Canvas, heading: str, message: str, advice: str) -> None:
    width = min(880, canvas.width - 2 * MARGIN)
    rows = ui.wrapped(canvas, message, width - 64, 16, _MAX_PROBLEMS)
    x, y, height = (canvas.width - width) / 2, 176, 116 + 24 * len(rows)
    ui.panel(canvas, x, y, width, height, 0.94)
    canvas.text(heading, x + 32, y + 36, size=22, color="coral", bold=True)
    for index, row in enumerate(rows):
        canvas.text(row, x + 32, y + 72 + 24 * index, size=16)
    canvas.text(advice, x + 32, y + height - 30, size=15, color=MUTED)


def draw_legend(canvas: Canvas, layers: Sequence[str]) -> None:
    items = [(text, DebugOverlay.LAYERS[layer]) for layer, text in _LEGEND.items() if layer in layers]
    width = sum(canvas.measure(text, size=14) + 32 for text, _ in items) + 12
    x, y = (canvas.width - width) / 2, canvas.height - 136
    ui.panel(canvas, x, y, width, 32)
    for text, color in items:
        canvas.box(x + 14, y + 11, 10, 10, color=color, radius=5)
        x += 32 + canvas.text(text, x + 30, y + 16, size=14)


def draw_timings(canvas: Canvas, systems: Mapping[str, float], frame_seconds: float) -> None:
    """`systems` holds seconds a tick."""
    slowest = sorted(systems.items(), key=lambda item: -item[1])[:_MAX_SYSTEMS]
    total, x, y = sum(systems.values()), MARGIN, 136
    ui.panel(canvas, x, y, 300, 54 + 22 * len(slowest), 0.86)
    canvas.text(f"{1000 * total:.2f} ms a tick", x + 16, y + 24, size=16, bold=True)
    rate = f"{1 / max(frame_seconds, 1e-3):.0f} frames/s"
    canvas.text(rate, x + 284, y + 24, size=14, color=MUTED, align="right")
    for index, (name, seconds) in enumerate(slowest):
        row = y + 52 + 22 * index
        canvas.text(ui.fitted(canvas, name, 140, 14), x + 16, row, size=14, color=MUTED)
        ui.bar(canvas, x + 162, row - 3, 72, seconds / (total or 1), "teal")
        canvas.text(f"{1000 * seconds:.3f}", x + 284, row, size=14, align="right")
