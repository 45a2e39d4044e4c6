"""Drawing. Importing this needs neither pygame nor OpenGL: only a `Renderer` does."""

from .renderer import Renderer, RenderPlugin
from .scene.camera import OrbitCamera
from .scene.canvas import Canvas
from .scene.changes import Changes, ChangeTracker
from .scene.components import Annotation, Appearance, AppearancePlugin, Camera, Flame, Scenery
from .scene.frame import Lines
from .scene.meshes import tessellate
from .scene.overlay import DebugOverlay
from .scene.view import View

__all__ = [
    "Annotation",
    "Appearance",
    "AppearancePlugin",
    "Camera",
    "Canvas",
    "ChangeTracker",
    "Changes",
    "DebugOverlay",
    "Flame",
    "Lines",
    "OrbitCamera",
    "RenderPlugin",
    "Renderer",
    "Scenery",
    "View",
    "tessellate",
]
