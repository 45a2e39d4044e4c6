"""Drawing. Importing this needs neither pygame nor OpenGL: only a `Renderer` does."""

from ._camera import OrbitCamera
from ._canvas import Canvas
from ._components import Annotation, Appearance, AppearancePlugin, Camera, Flame, Scenery
from ._frame import Lines
from ._overlay import DebugOverlay
from ._renderer import Renderer, RenderPlugin
from ._view import View

__all__ = [
    "Annotation",
    "Appearance",
    "AppearancePlugin",
    "Camera",
    "Canvas",
    "DebugOverlay",
    "Flame",
    "Lines",
    "OrbitCamera",
    "RenderPlugin",
    "Renderer",
    "Scenery",
    "View",
]
