"""What is wrong with a file, and where."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# The keys and list indices that lead from the top of a document to one of its values.
KeyPath = tuple[str | int, ...]

_MAX_CHOICES = 24  # more names than this in one message help nobody
_LONGEST_QUOTE = 60  # characters of a user's text that a message repeats


@dataclass(frozen=True)
class Problem:
    """One finding in a file. Lines and columns count from 1; both are 0 where none applies."""

    file: str
    """The name of the file."""
    line: int
    """From 1, or 0 if it has no place."""
    column: int
    """From 1, or 0 if it has no place."""
    message: str
    """What is wrong, and how to fix it."""
    warning: bool = False
    """Whether the level loads in spite of it."""

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        return f"{where}: {'warning: ' if self.warning else ''}{self.message}"


class LevelError(ValueError):
    """A level, or another YAML file, cannot be used. `problems` holds every reason that was found."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        # A fault in a prefab or a repeated entity is met many times, and told once.
        self.problems = tuple(sorted(dict.fromkeys(problems), key=lambda it: (it.file, it.line, it.column)))
        """Every `Problem` that was found."""
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def describe(value: object) -> str:
    """A value from a file as a message shows it: short, and in the file's terms rather than Python's."""
    if value is None:
        return "nothing"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return f"a list of {len(value)}"
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likely one, or else what there is to choose from."""
    known: Sequence[str] = list(choices)
    plain = unicodedata.normalize("NFKC", word[:_LONGEST_QUOTE]).strip().lower()
    if likely := difflib.get_close_matches(plain, known, n=1, cutoff=0.65):
        return f"did you mean {likely[0]!r}?"
    if not known:
        return "there are none"
    return "choose from " + ", ".join(known[:_MAX_CHOICES]) + (", ..." if len(known) > _MAX_CHOICES else "")
