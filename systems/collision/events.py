"""What the physics reports. For any two entities, beginnings and ends alternate."""

from __future__ import annotations

from ...ecs import Entity, Event, Vec3, field


class ContactBegin(Event):
    """Two solid entities have begun to touch."""

    a: Entity = field(doc="One of the two entities.")
    b: Entity = field(doc="The other.")
    point: Vec3 = field(doc="Where they touch, in the world.")
    normal: Vec3 = field(doc="From a to b.")
    impulse: float = field(doc="Along the normal, in this tick, in N·s.")
    speed: float = field(doc="Of their approach along the normal, in m/s.")


class ContactEnd(Event):
    """They have parted, or one of them has gone. Falling asleep is no end."""

    a: Entity = field(doc="One of the two entities.")
    b: Entity = field(doc="The other.")


class SensorEnter(Event):
    """A solid entity has entered a sensor."""

    sensor: Entity = field(doc="The entity that has the sensor.")
    other: Entity = field(doc="What came in.")


class SensorExit(Event):
    """It has left, or one of the two has gone. One that passes through within a tick enters and exits."""

    sensor: Entity = field(doc="The entity that has the sensor.")
    other: Entity = field(doc="What left.")
