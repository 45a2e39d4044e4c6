"""What a level tells its player."""

from __future__ import annotations

from ...ecs import Component, World, field
from ..input.players import MAX_PLAYERS
from .cannon import Cannon
from .driver import Driver
from .flyer import Flyer
from .roller import Roller
from .walker import Walker


class Briefing(Component):
    """Text for the menu and the HUD. The title is the level's name."""

    about: str = field("", doc="A line for the menu.")
    goal: str = field("", doc="A line for the HUD.")
    controls: tuple[str, ...] = field((), doc='Each as "W A S D: roll": keys, a colon, and what they do.')
    grab: bool = field(True, doc="Whether the mouse may pick bodies up.")
    players: int = field(
        1,
        at_least=1,
        at_most=MAX_PLAYERS,
        doc="How many get keys and gamepads, if its controllers name fewer.",
    )


def count_players(world: World) -> int:
    named = [
        each[kind].player for kind in (Walker, Roller, Flyer, Cannon, Driver) for each in world.query(kind)
    ]
    return max([1, *named, *(each[Briefing].players for each in world.query(Briefing))])
