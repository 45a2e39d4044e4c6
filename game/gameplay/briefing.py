"""What a level tells its player."""

from __future__ import annotations

from ...ecs import Component, field


class Briefing(Component):
    """Text for the menu and the HUD. The title is the level's name."""

    about: str = field("", doc="A line for the menu.")
    goal: str = field("", doc="A line for the HUD.")
    controls: tuple[str, ...] = field((), doc='Each as "W A S D: roll": keys, a colon, and what they do.')
    grab: bool = field(True, doc="Whether the mouse may pick bodies up.")
