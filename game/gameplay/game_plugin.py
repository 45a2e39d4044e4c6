"""The plugin that the command line runs."""

from __future__ import annotations

from ...ecs import App, Plugin
from ...systems import PhysicsPlugin
from ...systems.render import AppearancePlugin
from ..input.actions import InputPlugin
from .plugin import GameplayPlugin


class GamePlugin(Plugin):
    """Physics, input, gameplay and appearance: all that a level can use without code of your own."""

    def build(self, app: App) -> None:
        app.add_plugin(PhysicsPlugin())
        app.add_plugin(InputPlugin())
        app.add_plugin(GameplayPlugin())
        app.add_plugin(AppearancePlugin())
