"""What commands show: JSON on stdout, and messages and progress on stderr."""

from __future__ import annotations

import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 1.0  # work that ends sooner shows no bar, and does not pay for importing one
_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 10.0  # between lines of progress where stderr is a file or a pipe


def print_json(document: Any) -> None:
    """Print one JSON document, which may hold NumPy arrays and numbers."""
    print(json.dumps(document, indent=2, default=lambda value: value.tolist()))


def tell(message: object) -> None:
    """Print a message that is not part of the result."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int) -> Generator[Callable[[int], None]]:
    """Give a function to call with the count done so far. Long work gets a bar, or lines in a log.

    The bar is drawn only inside those calls: a drawing thread would disturb the timing of ticks.
    """
    bar = None
    on_terminal = sys.stderr.isatty()
    due = time.monotonic() + (_QUIET_SECONDS if on_terminal else _LOG_SECONDS)

    def report(done: int) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        if on_terminal:
            bar = bar or _start_bar(label, total, done)
            bar.update(bar.task_ids[0], completed=done, refresh=True)
        else:
            tell(f"{label}: {done:,} of {total:,}")
        due = time.monotonic() + (_REDRAW_SECONDS if on_terminal else _LOG_SECONDS)

    try:
        yield report
    finally:
        if bar is not None:
            bar.stop()


def _start_bar(label: str, total: int, done: int) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(label, total=total, completed=done)
    bar.start()
    return bar


def print_table(rows: Sequence[Sequence[str]], *, left: int = 1) -> None:
    """Print aligned columns: the first `left` of them to the left, and the rest, numbers, to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        print("  ".join(cells).rstrip())


@contextmanager
def patient_interrupts() -> Generator[Callable[[], bool]]:
    """Give a function that tells whether Ctrl-C was pressed, so that work can end with its state whole.

    A second Ctrl-C interrupts at once.
    """
    pressed = False

    def note(*_: object) -> None:
        nonlocal pressed
        if pressed:
            raise KeyboardInterrupt
        pressed = True

    in_charge = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGINT, note) if in_charge else None
    try:
        yield lambda: pressed
    finally:
        if in_charge:
            signal.signal(signal.SIGINT, previous)
