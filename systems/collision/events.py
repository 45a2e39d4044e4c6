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
    part_a: int = field(0, doc="The index of the part of a's collider that is pushed hardest.")
    part_b: int = field(0, doc="The same for b.")
    triangle_a: int = field(-1, doc="The index of the triangle in that part of a, or −1.")
    triangle_b: int = field(-1, doc="The same for b.")
    material_a: str | None = field(None, doc="The name of a's material there, if it has one.")
    material_b: str | None = field(None, doc="The same for b.")


class ContactEnd(Event):
    """They have parted, or one of them has gone. Falling asleep is no end."""

    a: Entity = field(doc="One of the two entities.")
    b: Entity = field(doc="The other.")


class SensorEnter(Event):
    """An entity has entered a sensor."""

    sensor: Entity = field(doc="The entity that has the sensor.")
    other: Entity = field(doc="What came in.")
    sensor_part: int = field(0, doc="The index of the sensor among its collider's parts.")
    other_part: int = field(0, doc="That of the part that came in.")


class SensorExit(Event):
    """It has left, or one of the two has gone. One that passes through within a tick enters and exits."""

    sensor: Entity = field(doc="The entity that has the sensor.")
    other: Entity = field(doc="What left.")
