"""The window's loop, and what all its screens share."""

from __future__ import annotations

import contextlib
import os
import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, Literal, TypeVar

import pygame

from ...systems.render import Renderer
from .devices import Devices, pending_events
from .sound import Speaker
from .widgets import ACCENT, MUTED

T = TypeVar("T")
Quality = Literal["auto", "high", "medium", "low"]

_FASTEST_FRAMES = 144  # a second, where the screen does not set the pace
_LONGEST_FRAME = 0.25  # s; the rest of a longer one is dropped
# With "auto", a quality gives way to the next when the median of a few frames takes longer than this, in s.
_STEPS_DOWN: dict[str, tuple[float, Any]] = {"high": (1 / 28, "medium"), "medium": (1 / 13, "low")}
_FRAMES_JUDGED = 7
_UNNOTICED_WAIT = 0.8  # s
_LONG_WAIT = 4.0  # s, after which it can only be the compiler


class Closed(Exception):
    """The player has closed the window."""


def _icon() -> pygame.Surface:
    """A ball with a loop on it."""
    icon = pygame.Surface((256, 256), pygame.SRCALPHA)
    pygame.draw.circle(icon, "#1a2133", (128, 128), 126)
    pygame.draw.ellipse(icon, "#fbcb45", (38, 62, 180, 100), 20)
    pygame.draw.circle(icon, "white", (168, 148), 26)
    return pygame.transform.smoothscale(icon, (64, 64))


def quit_game() -> None:
    raise Closed


class Screen:
    """One thing that the window shows."""

    simulating = 0.0
    """Seconds of the last frame that plainer drawing would not have saved."""

    def handle(self, event: Any, command: str | None) -> None:
        """`command` is what `Devices.take` made of the event."""

    def frame(self, seconds: float) -> None:
        """Move on, and draw."""

    def close(self) -> None:
        """Another screen takes over, or the window closes."""


class Shell:
    def __init__(
        self, size: tuple[int, int] | None, *, quality: Quality = "auto", muted: bool = False
    ) -> None:
        os.environ.setdefault("SDL_VIDEO_X11_WMCLASS", "polhode")
        os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")
        self.renderer = Renderer(size, quality="high" if quality == "auto" else quality)
        self.devices = Devices()
        self.speaker = Speaker(muted=muted)
        self.screen = Screen()
        self._frame_times: list[float] | None = [] if quality == "auto" else None
        self._clock = pygame.time.Clock()
        pygame.display.set_icon(_icon())
        pygame.key.stop_text_input()  # or holding a key would open macOS's picker of accents

    def go(self, screen: Screen, title: str = "") -> None:
        old, self.screen = self.screen, screen
        old.close()
        pygame.display.set_caption(f"{title} - Polhode".replace("\0", "") if title else "Polhode")

    def run(self, start: Callable[[Shell], object]) -> None:
        """`start` goes to the first screen. Returns when the player leaves."""
        try:
            start(self)
            while True:
                self.frame(min(self._clock.tick(_FASTEST_FRAMES) / 1000, _LONGEST_FRAME))
        except Closed:
            pass
        finally:
            self.screen.close()
            self.speaker.close()
            self.renderer.close()
            pygame.quit()

    def frame(self, seconds: float) -> None:
        for event in pending_events():
            if event.type == pygame.QUIT:
                raise Closed
            command = self.devices.take(event)
            if command == "mute":
                self.speaker.muted = not self.speaker.muted
            elif command == "fullscreen":
                with contextlib.suppress(pygame.error):  # not every driver can
                    pygame.display.toggle_fullscreen()
            self.screen.handle(event, command)
        started = time.perf_counter()
        self.screen.frame(seconds)
        self.renderer.show()
        self._judge(time.perf_counter() - started - self.screen.simulating)

    def on_canvas(self, pixel: tuple[int, int]) -> tuple[float, float]:
        scale = self.renderer.canvas.scale
        return pixel[0] / scale, pixel[1] / scale

    def wait_for(self, work: Callable[[], T]) -> T:
        """Do slow work on another thread, while the window stays alive. Key presses wait their turn."""
        result: Future[T] = Future()

        def run() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        started = time.monotonic()
        threading.Thread(target=run, daemon=True).start()
        while not wait([result], 0.1).done:
            if pygame.event.peek(pygame.QUIT):
                raise Closed
            waited = time.monotonic() - started
            if waited > _UNNOTICED_WAIT or type(self.screen) is Screen:
                self._draw_waiting(waited)
        self._clock.tick()
        return result.result()

    def _draw_waiting(self, seconds: float) -> None:
        self.renderer.draw(None)
        canvas = self.renderer.canvas
        x, y = canvas.width / 2, canvas.height / 2
        canvas.text("Polhode", x, y - 40, size=64, bold=True, align="center")
        canvas.box(x - 120, y + 20, 240, 4, color="white", opacity=0.15, radius=2)
        canvas.box(x - 120 + 180 * abs(seconds * 0.8 % 2 - 1), y + 20, 60, 4, color=ACCENT, radius=2)
        if seconds > _LONG_WAIT:
            note = "Compiling the physics for this machine. This happens only once."
            canvas.text(note, x, y + 60, size=17, color=MUTED, align="center")
            canvas.text(f"{seconds:.0f} s", x, y + 88, size=15, color=MUTED, align="center")
        self.renderer.show()

    def _judge(self, seconds: float) -> None:
        if self._frame_times is None or self.renderer.quality not in _STEPS_DOWN:
            return
        self._frame_times.append(seconds)
        if len(self._frame_times) == _FRAMES_JUDGED:
            limit, lower = _STEPS_DOWN[self.renderer.quality]
            if statistics.median(self._frame_times) > limit:
                self.renderer.quality = lower
            self._frame_times.clear()
