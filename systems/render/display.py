"""Opens pygame's display with an OpenGL 3.3 context, on a screen or without one."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import warnings
from typing import Any

_UNSEEN_DRIVERS = ("offscreen", "dummy", "evdev")  # SDL falls back to these silently
_DESKTOP_SHARE = 0.75  # of the desktop that a window of no given size may cover
_HIDDEN_SIZE = (3, 2)  # pixels: marks our hidden window, since pygame does not report that flag
_GL_ADVICE = " (on Debian or Ubuntu: apt install libegl1 libopengl0 libgl1-mesa-dri)"


def open_display(size: tuple[int, int] | None, title: str, *, visible: bool) -> Any:
    """Returns pygame. Raises OSError, saying what to do, if there is no screen or no OpenGL."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # leave Ctrl-C and kill to Python
    pygame: Any = importlib.import_module("pygame")
    surface = pygame.display.get_surface() if pygame.display.get_init() else None
    if surface and surface.get_flags() & pygame.OPENGL:
        if not (visible and surface.get_size() == _HIDDEN_SIZE):
            return pygame
        pygame.display.quit()
    if visible:
        _start_on_screen(pygame)
    # A hidden window on the desktop comes first, since macOS and Windows offer nothing else.
    drivers = (None,) if visible else (None, "offscreen") if _may_have_screen() else ("offscreen",)
    failure = None
    for driver in drivers:
        try:
            _start(pygame, driver)
            _make_context(pygame, size, title, visible)
            return pygame
        except (
            pygame.error,
            ImportError,
            AttributeError,
        ) as error:  # the last two: PyOpenGL misses a library
            failure = error
    pygame.display.quit()
    advice = _GL_ADVICE if sys.platform == "linux" else ""
    raise OSError(
        f"drawing needs OpenGL 3.3, which did not start: {failure}. Install a driver for it{advice}"
    )


def _may_have_screen() -> bool:
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    return sys.platform != "linux" or any(map(os.environ.get, signs))


def _start_on_screen(pygame: Any) -> None:
    if _may_have_screen():
        with contextlib.suppress(pygame.error):
            pygame.display.init()
            if pygame.display.get_driver() not in _UNSEEN_DRIVERS:
                return
        pygame.display.quit()
    raise OSError(
        "there is no display to open a window on. Use a desktop session; or, with no screen, "
        "`polhode render` makes pictures and videos, and `polhode run` simulates"
    )


def _start(pygame: Any, driver: str | None) -> None:
    chosen = os.environ.get("SDL_VIDEODRIVER")
    if driver is None:
        pygame.display.init()
        return
    pygame.display.quit()
    os.environ["SDL_VIDEODRIVER"] = driver
    try:
        pygame.display.init()
    finally:
        del os.environ["SDL_VIDEODRIVER"]
        if chosen is not None:
            os.environ["SDL_VIDEODRIVER"] = chosen


def _make_context(pygame: Any, size: tuple[int, int] | None, title: str, visible: bool) -> None:
    for attribute, value in (
        (pygame.GL_CONTEXT_MAJOR_VERSION, 3),
        (pygame.GL_CONTEXT_MINOR_VERSION, 3),
        (pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE),
        (pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG, 1),  # macOS gives no core context without it
    ):
        pygame.display.gl_set_attribute(attribute, value)
    pygame.display.set_caption(title)
    flags = pygame.OPENGL | pygame.DOUBLEBUF
    if not visible:
        pygame.display.set_mode(_HIDDEN_SIZE, flags | pygame.HIDDEN)
    else:
        if size is None:
            across, down = pygame.display.get_desktop_sizes()[0]
            unit = max(20, int(_DESKTOP_SHARE * min(across / 16, down / 9)))
            size = 16 * unit, 9 * unit
        try:
            with warnings.catch_warnings(action="ignore"):  # that there is no vsync here
                pygame.display.set_mode(size, flags | pygame.RESIZABLE, vsync=1)
        except pygame.error:
            pygame.display.set_mode(size, flags | pygame.RESIZABLE)
    importlib.import_module("OpenGL.GL")
