"""What a level says about how it is shown. None of it affects the physics."""

from __future__ import annotations

import math
from typing import ClassVar, Literal

from ....ecs import App, Component, Entity, InvalidValueError, Plugin, Quaternion, Transform, Vec3, field
from ....ecs.fields.declaration import special
from .palette import PALETTE, spelled, srgb

STEEPEST = math.radians(89)  # of a camera's pitch: straight down, its yaw would mean nothing
_COLOR = f'"#rrggbb" or "#rgb" (in quotes); one of {", ".join(PALETTE)}; or any other CSS colour.'
_LONGEST_TRAIL = 60.0  # s


class Appearance(Component, cosmetic=True):
    """How a model, collider, water or joint is drawn. What is left out follows from its physics."""

    color: str | None = special(None, convert=spelled, doc=_COLOR)
    accent: str | None = special(
        None, convert=spelled, doc="The pattern's second colour; by default, a shade of the first."
    )
    colors: tuple[str, ...] = field((), doc="A colour for each part of a compound, in order.")
    pattern: Literal[
        "auto",
        "plain",
        "checker",
        "stripes",
        "grid",
        "planks",
        "bricks",
        "ball",
        "speckle",
        "arrows",
        "strata",
    ] = field("auto", doc="What is drawn on its surface.")
    pattern_size: float | None = field(None, above=0, doc="Of one cell or stripe, in m.")
    gloss: float | None = field(None, at_least=0, at_most=1, doc="From matt to polished.")
    glow: float = field(0.0, at_least=0, at_most=1, doc="How far it shines by itself.")
    opacity: float | None = field(None, at_least=0, at_most=1, doc="1, but less for sensors and water.")
    visible: bool = field(True, doc="Whether it is drawn.")
    turn_speed: float = field(0.0, doc="How fast it seems to turn about y, in rad/s.")
    model: str | None = field(
        None,
        doc='A mesh file to draw in place of a collider, from the level\'s folder. "a.glb#Hat" is one node.',
    )
    model_scale: float = field(1.0, above=0, doc="Multiplies the model's size.")
    model_position: Vec3 = field((0.0, 0.0, 0.0), doc="Of the model, in the entity's frame.")
    model_rotation: Quaternion = field((0.0, 0.0, 0.0, 1.0), doc="Of the model, in the entity's frame.")

    def validate(self) -> None:
        named = [("color", self.color), ("accent", self.accent), *(("colors", one) for one in self.colors)]
        for name, color in named:
            try:
                srgb("white" if color is None else color)
            except ValueError as error:
                raise InvalidValueError(str(error), "Appearance", name) from None


class Camera(Component, cosmetic=True):
    """Where the level is first seen from. With none, the view takes in all that moves."""

    follow: Entity | None = field(None, doc="The entity to keep in view.")
    target: Vec3 | None = field(None, doc="The point looked at; with `follow`, its offset from that entity.")
    distance: float | None = field(None, at_least=1e-3, at_most=1e12, doc="From the target, in m.")
    yaw: float = field(0.0, angle=True, doc="0 looks along −z, and more turns left.")
    pitch: float = field(math.radians(18), at_least=-STEEPEST, at_most=STEEPEST, angle=True, doc="Downward.")
    fov: float = field(
        math.radians(50),
        at_least=math.radians(1),
        at_most=math.radians(150),
        angle=True,
        doc="Top to bottom.",
    )
    chase: bool = field(False, doc="Whether to turn with the followed entity.")
    player: int = field(1, at_least=1, doc="Whose it is. Cameras of several players split the screen.")
    active: bool = field(True, doc="Whether it is used.")


class Scenery(Component, cosmetic=True):
    """The sky and the light. With none, it is day, or space where there is no gravity and no ground."""

    theme: Literal["day", "clouds", "golden", "dusk", "space"] = field(
        "day", doc="The colours of the sky and the light."
    )
    sun: Vec3 | None = field(None, doc="The direction toward the sun; by default, the theme's.")
    fog: float | None = field(None, above=0, doc="How far one can see, in m.")

    def validate(self) -> None:
        if self.sun is not None and not 0 < math.hypot(*self.sun) < math.inf:
            raise InvalidValueError("must be a direction, such as [-1, 2, 1]", "Scenery", "sun")


class Annotation(Component, cosmetic=True):
    """Lines and text that are always drawn with an entity."""

    requires: ClassVar = (Transform,)
    trail: float = field(0.0, at_least=0, at_most=_LONGEST_TRAIL, doc="Seconds of its path to show.")
    spin: bool = field(False, doc="Show L and ω.")
    polhode: bool = field(False, doc="Show the path that ω would trace on the body if no torque acted.")
    arc: Vec3 = field((0.0, 0.0, 0.0), doc="Show the flight of something thrown from here at this velocity.")
    label: str = field("", doc="Floats over it, or at the picture's edge when it is out of view.")


class Flame(Component, cosmetic=True):
    """The exhaust of a thruster."""

    body: Entity | None = field(None, doc="What it is fixed to; by default, its own entity.")
    at: Vec3 = field((0.0, 0.0, 0.0), doc="The nozzle, in the body's frame.")
    direction: Vec3 = field((0.0, -1.0, 0.0), doc="Of the exhaust, in the body's frame.")
    length: float = field(1.0, above=0, doc="At full power, in m.")
    power: float = field(1.0, at_least=0, at_most=1, doc="The throttle, which scales its length.")


class AppearancePlugin(Plugin):
    """Lets levels use these components. It draws nothing, and needs no display."""

    def build(self, app: App) -> None:
        for kind in (Appearance, Camera, Scenery, Annotation, Flame):
            app.register(kind)
