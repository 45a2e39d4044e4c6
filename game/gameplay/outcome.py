"""How a game ended."""

from __future__ import annotations

from typing import Literal

from ...ecs import Resource, World, field


class Outcome(Resource):
    """Whether the game is won, lost or still open. Runs, replays and `expect` blocks all report it."""

    result: Literal["won", "lost"] | None = field(None, doc="None while the game goes on.")
    reason: str = field("", doc="One line for the player.")


def result_of(world: World) -> str | None:
    """The result, also for a world that has no notion of winning."""
    return world.resource(Outcome).result if world.has_resource(Outcome) else None
