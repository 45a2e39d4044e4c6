"""What the solver asks of the joint solver, in the order of a tick. A request is packed into one integer."""

from __future__ import annotations

from ....kernels import formula

LOAD = 0
BEGIN = 1  # of a sub-step, after the velocities have been integrated
BOUNCE = 2
POSITION = 3  # before the coloured contacts
POSITION_LAST = 4  # after them, for the mechanisms that they touch
MEASURE = 5  # after the positions have been integrated
BEGIN_LAST = 6  # of the half step that ends the tick
RELAX = 7  # after the coloured contacts
REVIEW = 8  # of isolated mechanisms, whose tick may be rejected
STORE = 9


@formula
def pack_pass(what: int, step: int, start: int, stop: int) -> int:
    return what | step << 4 | start << 21 | stop << 42


@formula
def unpack_pass(request: int) -> tuple[int, int, int, int]:
    """What to do, in which sub-step, and to which run of batches."""
    return request & 15, request >> 4 & 0x1FFFF, request >> 21 & 0x1FFFFF, request >> 42
