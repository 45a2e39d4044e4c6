"""The JSON Schema of one item of an `expect` block. The items are read and run by `polhode.game`."""

from __future__ import annotations

from typing import Any

CONSERVED = ("energy", "momentum", "angular_momentum")
BOUNDS = ("above", "below", "at_least", "at_most")

_NUMBER = {"type": "number"}
_TIME = {"type": "number", "minimum": 0}
_NUMBERS = {"type": ["number", "array"], "items": _NUMBER}
_NAME = {"type": ["string", "number", "boolean"]}
_CONDITION = {
    "anyOf": [
        {"type": ["number", "string", "boolean", "null", "array"]},
        {
            "type": "object",
            "properties": dict.fromkeys(BOUNDS, _NUMBER) | {"near": _NUMBERS, "within": _TIME},
            "dependencies": {"near": ["within"], "within": ["near"]},
            "additionalProperties": False,
            "minProperties": 1,
        },
    ]
}

_KEYS: dict[str, tuple[dict[str, Any], str]] = {
    "at": (_TIME, "It must hold at this time, s. With no time given, it must hold when the run ends."),
    "always": ({"const": True}, "It must hold in every tick."),
    "eventually": ({"const": True}, "It must hold in some tick."),
    "from": (_TIME, "When watching begins, s."),
    "until": (_TIME, "When watching ends, s."),
    "entity": (_NAME, "The entity that the conditions are about."),
    "position": (_CONDITION, "Of the entity's origin, m."),
    **{axis: (_CONDITION, f"The {axis} of its position, m.") for axis in "xyz"},
    "velocity": (_CONDITION, "In m/s."),
    "speed": (_CONDITION, "In m/s."),
    "spin": (_CONDITION, "The size of its angular velocity, rad/s."),
    "at_rest": ({"type": "boolean"}, "Whether it has all but stopped moving and turning."),
    "alive": ({"type": "boolean"}, "False once it is despawned."),
    "outcome": ({"enum": ["won", "lost", None]}, "How the game stands."),
    "event": ({"type": "string"}, "A kind of event to count, such as contact_begin."),
    "a": (_NAME, "An entity that the event must name."),
    "b": (_NAME, "Another entity that the event must name."),
    "count": (_CONDITION, "How many such events there have been; by default at least one."),
    "conserved": ({"enum": list(CONSERVED)}, "A total over the dynamic bodies that must not change."),
    "within": (_TIME, "The share by which the conserved total may change: 0.01 is 1%."),
}

EXPECTATION = {
    "type": "object",
    "description": "Checked by `polhode test`. Any other key is a field, such as joint.angle.",
    "properties": {key: {"description": doc} | validator for key, (validator, doc) in _KEYS.items()},
    "additionalProperties": _CONDITION,
}
KEYS = tuple(_KEYS)
