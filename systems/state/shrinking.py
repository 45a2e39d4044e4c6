"""Gives back the rows that a world no longer needs, so that its snapshots follow what is alive.

When this happens depends on the state alone, since the order of free rows decides that of later pairs.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...kernels import as_bytes
from .bodies import Bodies
from .pairs import Pairs

SHRINK_PERIOD = 64  # ticks
_FEW = 256  # rows, which are not worth the look
_SPARSE = 4  # a table is shrunk once fewer than one row in so many is in use


def shrink(pairs: Pairs) -> None:
    """Rows in use do not move. The lowest free ones are taken first from here on."""
    table: Any = pairs.pairs[: pairs.pair_count]
    if (
        len(table) > _FEW
        and pairs.free_pair
        and _SPARSE * np.count_nonzero(live := table["ids"][:, 0] != 0) < len(table)
    ):
        pairs.pair_count, pairs.free_pair = _relist(table["first"], live)
        contacts: Any = pairs.contacts[: pairs.contact_count]
        held, chains = np.zeros(len(contacts), bool), table["first"][live]
        while len(chains := chains[chains != 0]):
            held[chains], chains = True, contacts["next"][chains]
        pairs.contact_count, pairs.free_contact = _relist(contacts["next"], held)
        pairs.active_is_stale = True
    bodies = pairs.bodies
    if (alive := _rows_alive(bodies, bodies.rows)) < bodies.rows:
        rest: Any = bodies.state[alive : bodies.rows]
        if not (rest["boxed"].any() or rest["needs_box"].any() or rest["first_edge"].any()):
            as_bytes(rest)[:] = 0


def _relist(links: np.ndarray, live: np.ndarray) -> tuple[int, int]:
    """Chain the free rows before the last live one. Returns the count, and the first free row or 0."""
    count = int(np.flatnonzero(live).max(initial=0)) + 1
    free = np.append(np.flatnonzero(~live[1:count]) + 1, 0)
    links[free[:-1]] = free[1:]
    return count, int(free[0])


def _rows_alive(bodies: Bodies, rows: int) -> int:
    """Up to the last living entity, if many rows follow it; otherwise all."""
    if rows <= _FEW or bodies.ids[rows - 1] > 0 or (bodies.ids[rows - _FEW : rows] > 0).any():
        return rows
    return int(np.flatnonzero(bodies.ids[:rows] > 0).max(initial=-1)) + 1


def rows_with_state(bodies: Bodies, rows: int) -> int:
    """Those of `bodies.state` that a snapshot needs: the rest are all zeros."""
    alive = _rows_alive(bodies, rows)
    return rows if alive == rows or as_bytes(bodies.state[alive:rows]).any() else alive
