"""The keys that frame a level: its sections, and those of an entity that are no components."""

from __future__ import annotations

from .validators import VECTOR, Either, Key, Number, Record, Row

FORMAT = 1

SECTIONS = (
    "format",
    "name",
    "description",
    "settings",
    "materials",
    "prefabs",
    "entities",
    "expect",
    "training",
)
OWN_KEYS = ("name", "prefab", "repeat", "parent", "entities", "file")
"""Of an entity. Its other keys are components."""

_COUNT = Number(whole=True, at_least=0)
REPEAT = Record(
    {
        "count": Key(
            Either(_COUNT, Row([_COUNT] * 3)),
            "Copies in a line along `step`, or in a grid along x, y and z.",
            required=True,
        ),
        "step": Key(VECTOR, "From one copy to the next, in the world, m.", [0, 0, 0]),
    },
    doc="Makes copies named NAME_0, NAME_1 and so on; in a grid x changes fastest, then y.",
)
