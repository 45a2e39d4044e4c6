"""What lets a tick run to its end although a system raises, or the user presses Ctrl-C."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` wraps it in enums, at a tenth of a small tick
from types import FrameType
from typing import Any

_PACKAGE = __name__.partition(".")[0]


def is_built_in(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).partition(".")[0] == _PACKAGE


class Failures(list[BaseException]):
    """The exceptions that wait for the end of the tick."""

    def hold(self, error: BaseException, place: str) -> None:
        error.add_note(place)
        self.append(error)

    def take(self) -> BaseException:
        """Forget them, and return the one to raise: a request to exit, or else the first."""
        chosen = next((error for error in self if not isinstance(error, Exception)), self[0])
        others = [error for error in self if error is not chosen]
        self.clear()
        if others:
            place = "".join(getattr(others[0], "__notes__", [])[-1:])
            chosen.add_note(f"{len(others)} more followed, starting with {others[0]!r}. {place}")
        return chosen

    def defer_interrupts(self) -> bool:
        """Hold Ctrl-C back, unless the program handles it itself. If so, call `allow_interrupts` after."""
        if _signal.getsignal(_signal.SIGINT) is not _signal.default_int_handler:
            return False
        try:
            _signal.signal(_signal.SIGINT, self._interrupted)
        except ValueError:  # only the main thread gets signals
            return False
        return True

    def allow_interrupts(self) -> None:
        previous = _signal.signal(_signal.SIGINT, _signal.default_int_handler)
        if previous != self._interrupted:  # a system has set a handler of its own
            _signal.signal(_signal.SIGINT, previous)

    def _interrupted(self, _: int, __: FrameType | None) -> None:
        if any(isinstance(error, KeyboardInterrupt) for error in self):
            raise KeyboardInterrupt  # the second time, since a system may be stuck
        self.append(KeyboardInterrupt())
