"""Hands out runs of rows in a column, and takes them back."""

from __future__ import annotations

from bisect import bisect_left


class FreeRuns:
    """A first-fit allocator. Runs never move, so whatever refers to one stays true."""

    def __init__(self) -> None:
        self.end = 0  # no row from here on is in use
        self._gaps: list[tuple[int, int]] = []  # first row and count, ascending; no two touch

    def take(self, count: int) -> int:
        """The first row of a run of that length."""
        for place, (first, room) in enumerate(self._gaps):
            if room >= count:
                self._gaps[place : place + 1] = [(first + count, room - count)] if room > count else []
                return first
        self.end += count
        return self.end - count

    def release(self, first: int, count: int) -> None:
        if not count:
            return
        gaps = self._gaps
        place = bisect_left(gaps, (first, 0))
        if place < len(gaps) and gaps[place][0] == first + count:
            count += gaps.pop(place)[1]
        if place and gaps[place - 1][0] + gaps[place - 1][1] == first:
            place -= 1
            first, count = gaps[place][0], count + gaps.pop(place)[1]
        if first + count == self.end:
            self.end = first
        else:
            gaps.insert(place, (first, count))
