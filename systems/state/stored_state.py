"""The simulation's tables as a snapshot's plain data, and the checks on those that come from a file."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ...geometry.values.value import Value
from ...kernels import as_bytes
from .bodies import ASLEEP, AWAKE, INERT, RESHAPED
from .pairs import MAX_POINTS, Pairs
from .shrinking import rows_with_state

_STORED_NAMES = {
    "normal_impulses": "pushes",
    "friction_impulse": "rub",
    "rolling_impulse": "roll",
    "substep_level": "effort",
    "substep_hold": "effort_left",
    "clamped": "held_back",
    "is_round": "rounds",
}
"""What the file format calls a field of `BodyState`, `Pair` or `Contact`, where the code differs."""


@dataclass(frozen=True, eq=False)
class _RowLayout(Value):
    """Each field's name, offset and size in bytes, so that a later release can pick out what it knows."""

    fields: tuple[tuple[str, int, int], ...]


@cache
def _layout(dtype: np.dtype) -> _RowLayout:
    fields: Any = dtype.fields
    named = ((_STORED_NAMES.get(name) or name, *field) for name, field in fields.items())
    return _RowLayout(tuple((name, offset, kind.itemsize) for name, kind, offset in named))


def _pack(rows: Any) -> dict[str, Any]:
    return {"layout": _layout(rows.dtype), "bytes": as_bytes(rows).copy()}


def _unpack(stored: dict[str, Any], rows: Any) -> None:
    source, target = stored["bytes"], as_bytes(rows)
    if stored["layout"] == _layout(rows.dtype):
        target[:] = source
        return
    target[:] = 0
    known = {(name, size): offset for name, offset, size in _layout(rows.dtype).fields}
    for name, offset, size in stored["layout"].fields:
        if (start := known.get((name, size))) is not None:
            target[:, start : start + size] = source[:, offset : offset + size]


def save_state(pairs: Pairs, rows: int) -> dict[str, Any]:
    bodies = pairs.bodies
    return {
        "bodies": _pack(bodies.state[: rows_with_state(bodies, rows)]),
        "activity": bodies.activity[:rows].copy(),
        "changes": bodies.changes[:rows].copy(),
        "pairs": _pack(pairs.pairs[1 : pairs.pair_count]),
        "contacts": _pack(pairs.contacts[1 : pairs.contact_count]),
        "free": (pairs.free_pair, pairs.free_contact),
    }


def load_state(pairs: Pairs, data: dict[str, Any], rows: int, rows_before: int) -> None:
    bodies = pairs.bodies
    for column in (bodies.state, bodies.activity, bodies.changes):
        as_bytes(column[rows:rows_before])[:] = 0
    as_bytes(bodies.motion[:rows_before])[:] = 0
    bodies.constrained[:] = False
    stored = min(len(data["bodies"]["bytes"]), rows)
    _unpack(data["bodies"], bodies.state[:stored])
    as_bytes(bodies.state[stored:rows])[:] = 0
    bodies.activity[:rows], bodies.changes[:rows] = data["activity"], data["changes"]
    pairs.pair_count, pairs.contact_count = (len(data[name]["bytes"]) + 1 for name in ("pairs", "contacts"))
    pairs.reserve(pairs.pair_count + 1, "pairs", "active", "near")
    pairs.reserve(pairs.contact_count, "contacts")
    _unpack(data["pairs"], pairs.pairs[1 : pairs.pair_count])
    _unpack(data["contacts"], pairs.contacts[1 : pairs.contact_count])
    pairs.free_pair, pairs.free_contact = data["free"]
    pairs.report_count = 0


def _within(values: Any, low: int, high: int) -> bool:
    return bool(((values >= low) & (values < high)).all())


def _each_at_most_once(limit: int, *links: Any) -> bool:
    """If no row is pointed to twice, no list that starts at a head can run in a circle."""
    every = np.hstack(links)
    return _within(every, 0, limit) and np.bincount(every[every > 0]).max(initial=0) <= 1


def verify_state(pairs: Pairs, rows: int, has_collider: np.ndarray) -> None:
    bodies = pairs.bodies
    state, activity = bodies.state[:rows], bodies.activity[:rows]
    table, contacts = pairs.pairs[: pairs.pair_count], pairs.contacts[: pairs.contact_count]
    live = table["ids"][:, 0] != 0
    sleepers = np.flatnonzero(activity == ASLEEP)
    settled = bodies.changes[:rows] & RESHAPED == 0
    sound = (
        _within(activity, INERT, ASLEEP + 1)
        and _within(state["substep_level"], 0, 16)
        and np.array_equal(np.sort(state["next_sleeper"][sleepers]), sleepers)
        and _within(table["rows"][live], 0, rows)
        and not table["rows"][~live].any()
        and _within(table["grounded"], 0, 3)
        and (has_collider[:rows] | ~settled)[table["rows"][live]].all()
        and (has_collider[:rows] | ~settled | state["needs_box"] | ~state["boxed"]).all()
        and (bodies.has_body[:rows] | ~settled | (activity != AWAKE)).all()
        and _within(contacts["count"], 0, MAX_POINTS + 1)
        and _each_at_most_once(len(table), table["first"][~live], [pairs.free_pair])
        and not live[np.hstack([table["first"][~live], [pairs.free_pair]])].any()
        and _each_at_most_once(len(contacts), table["first"][live], contacts["next"], [pairs.free_contact])
        and _chains_are_long_enough(table[live], contacts)
        and _edges_agree(table, live, state)
    )
    if not sound:
        raise ValueError("its contacts are not valid")


def _chains_are_long_enough(table: Any, contacts: Any) -> bool:
    contact, left = table["first"], table["used"].astype(int)
    while (left > 0).any():
        if not contact[left > 0].all():
            return False
        contact, left = contacts["next"][contact], left - 1
    return _within(table["used"], 0, 128)


def _edges_agree(table: Any, live: np.ndarray, state: Any) -> bool:
    following, previous, owner = (table[name].ravel() for name in ("next", "previous", "rows"))
    edges = np.flatnonzero(np.repeat(live, 2))
    if not _each_at_most_once(len(following), following[edges], state["first_edge"]):
        return False
    inner, heads = edges[following[edges] > 0], np.flatnonzero(state["first_edge"])
    first = state["first_edge"][heads]
    return (
        np.array_equal(np.sort(np.hstack([following[inner], first])), edges)
        and np.array_equal(previous[following[inner]], inner)
        and np.array_equal(owner[following[inner]], owner[inner])
        and not previous[first].any()
        and np.array_equal(owner[first], heads)
    )
