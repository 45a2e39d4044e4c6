"""The keys of levels as Markdown tables, made from the same validators that read them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from ...ecs import App
from ...systems import Collider
from .colliders import PART_KEYS
from .components import settings_validator, summary, validator_of
from .sections import REPEAT
from .shapes import SHAPE_KEYS
from .training import TRAINING
from .validators import Either, Key, Many, Record, Validator

_MAX_REPEATED = 3  # inner keys that are listed again, where a sibling has the same


def level_reference(app: App) -> str:
    sections = [
        _section("`settings`", "", settings_validator().keys),
        _section("`repeat`", REPEAT.doc, REPEAT.keys),
    ]
    for name, kind in app.components.items():
        sections.append(
            _section(f"`{name}`", summary(kind), PART_KEYS if kind is Collider else validator_of(kind).keys)
        )
        if kind is Collider:
            keys = {f"{shape}: {key}": it for shape, keys in SHAPE_KEYS.items() for key, it in keys.items()}
            sections.append(_section("Keys of each shape", "A `plane` has none.", keys))
    own = {key: it for key, it in TRAINING.keys.items() if key != "players"}
    players = TRAINING.keys["players"]._replace(validator=Many(Record({})))
    return "\n".join([*sections, _section("`training`", TRAINING.doc, own | {"players": players})])


def _section(title: str, doc: str, keys: Mapping[str, Key]) -> str:
    table = ["| Key | Takes | Default | Meaning |", "|---|---|---|---|", *_rows(keys, "")] if keys else []
    return (
        "\n\n".join(filter(None, [f"### {title}", doc, "\n".join(table) or "It has no keys: write `{}`."]))
        + "\n"
    )


def _rows(keys: Mapping[str, Key], prefix: str) -> Iterator[str]:
    listed: dict[tuple[str, ...], str] = {}  # inner keys' rows, and the first key that has them
    for name, key in keys.items():
        records = _records_in(key.validator)
        inner = tuple(row for record in records for row in _rows(record.keys, ""))
        first = listed.setdefault(inner, name) if len(inner) > _MAX_REPEATED else name
        wanted = key.validator.wanted if first == name else f"the keys of `{prefix}{first}`"
        default = (
            "required" if key.required else "" if key.default is None else f"`{json.dumps(key.default)}`"
        )
        cells = (f"`{prefix}{name}`", wanted, default, key.doc)
        yield "| " + " | ".join(" ".join(cell.replace("|", r"\|").split()) for cell in cells) + " |"
        for record in records if first == name else ():
            yield from _rows(record.keys, f"{prefix}{name}.")


def _records_in(validator: Validator) -> list[Record]:
    if isinstance(validator, Either):
        return [record for option in validator.validators for record in _records_in(option)]
    if isinstance(validator, Many):
        return _records_in(validator.item)
    return [validator] if isinstance(validator, Record) else []
