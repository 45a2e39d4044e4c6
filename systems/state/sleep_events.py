"""The events of sleep. For any dynamic body they alternate, starting with `BodySleep`."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from ...ecs import Entity, Event, World, field
from ...kernels import formula
from .bodies import Bodies


class BodySleep(Event):
    """A dynamic body has fallen asleep."""

    ecs_key: ClassVar = "polhode.body_sleep"

    entity: Entity = field(doc="The body.")


class BodyWake(Event):
    """A dynamic body that slept has woken."""

    ecs_key: ClassVar = "polhode.body_wake"

    entity: Entity = field(doc="The body.")


@formula
def sleeper_mark(entity_id: Any) -> Any:
    """Tells a sleeper from a later entity in the same slot."""
    return 1 + (entity_id >> 32 & 0x3FFFFFFF)


def post(world: World, kind: type[Event], ids: np.ndarray) -> None:
    if len(ids):
        world.storage.event_queue.post_batch(
            kind, {"entity": ids.copy(), "_tick": np.full(len(ids), world.tick)}
        )


def report_all_awake(world: World, bodies: Bodies) -> None:
    """For a world whose sleep has been turned off."""
    marks, ids = bodies.state["sleeper"][: bodies.rows], bodies.ids[: bodies.rows]
    post(world, BodyWake, ids[(ids > 0) & (marks == sleeper_mark(ids))])
    marks[:] = 0
