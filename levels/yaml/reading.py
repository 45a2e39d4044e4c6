"""Reads YAML (and so JSON) into plain dicts and lists, and finds the line and column of any value.

The data is built straight from the parser's events. PyYAML's own loaders follow YAML 1.1, where `1e3` is
text, `no` is false and `007` is seven, and they drop repeated keys. Here scalars follow YAML 1.2, keys are
always text, and tags are refused. Positions take a second pass, made only when one is asked for.
"""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from ...geometry.values.text import decode
from .problems import KeyPath, LevelError, Problem, describe
from .typed import as_yaml

MAX_BYTES = 64 * 2**20  # about 300,000 entities written out one by one
MAX_DEPTH = 32  # levels need 7
MAX_ALIASED_VALUES = 5_000_000  # what all aliases together may stand for; stops the "billion laughs"
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"

# A PyYAML built without libyaml gives the same events, twenty times slower.
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# A whole number with a leading zero is text: YAML 1.1 reads it as octal and YAML 1.2 as decimal.
_NUMBER = re.compile(
    r"[-+]?(?:(?P<whole>0|[1-9][0-9]{0,18})|[1-9][0-9]*|[0-9]+[eE][-+]?[0-9]+"
    r"|(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
).fullmatch
_BARE_COLOUR = re.compile(
    r"[:,\[-][ \t]+(#(?:[0-9a-fA-F]{8}|[0-9a-fA-F]{6}|[0-9a-fA-F]{3}))[ \t]*(?:$|[,}\]#])"
)
_SURROGATE_PAIR = re.compile(r"(?<!\\)\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})", re.IGNORECASE)
# What to look for, on the line of a syntax error and the one before it, and what to say of it.
_STRAY = (
    (r'[ -]*(\t)(?![ \t]*["{}/\[\]])', "tabs and spaces are mixed; indent with plain spaces"),
    (
        r"(?:[ -]*|[^#]*?:)([\xa0\u2000-\u200b\u202f\u3000])",
        "this is a special space, as web pages have; retype it",
    ),
    (r"(```)", "this is a Markdown fence; remove the lines with ```"),
    (r"(?:.*\s)?(//|/\*)", "a comment starts with #"),
    (r"[^#:]*?[\w\]}](?: *)(=|：)", "write 'key: value', with a plain colon and a space"),
)


class Document:
    """Parsed YAML. Raises LevelError if `text` is not sound; `name` is the file's name in messages.

    Aliases share their lists and dicts, so treat `data` as read-only.
    """

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        # Old Windows tools end a file with Ctrl-Z.
        self.text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
        if len(text) > MAX_BYTES:
            raise _too_large(name)
        self.yaml = as_yaml(self.text)
        with collector_paused():
            self.data: Any = _Builder(self).build()

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Document:
        """Parse a file in UTF-8, UTF-16, UTF-32 or Windows-1252."""
        name = os.fspath(path)
        try:
            with Path(path).open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            reason = "it is a folder" if Path(path).is_dir() else (error.strerror or str(error)).lower()
            raise LevelError([Problem(name, 0, 0, f"cannot read this file: {reason}")]) from None
        if len(content) > MAX_BYTES:
            raise _too_large(name)
        try:
            text = decode(content)
        except ValueError as error:
            raise LevelError([Problem(name, 1, 1, str(error))]) from None
        return cls(text, name)

    def problem(self, path: KeyPath, message: str, *, at_key: bool = False, warning: bool = False) -> Problem:
        """A problem placed at the value that `path` leads to, or as near to it as the document goes."""
        node, _ = self._find(path)
        line, column = node.key if at_key else node.start
        return Problem(self.name, line + 1, column + 1, message, warning)

    def reach(self, path: KeyPath) -> int:
        """How many steps of `path` exist here."""
        return self._find(path)[1]

    def spelling(self, path: KeyPath) -> str | None:
        """A scalar as it was typed: `1.10` where `data` has 1.1."""
        node, reach = self._find(path)
        return node.content if reach == len(path) and isinstance(node.content, str) else None

    def _find(self, path: KeyPath) -> tuple[_Node, int]:
        node = self._tree
        for reach, step in enumerate(path):
            if isinstance(node.content, str) or step not in node.content:
                return node, reach
            node = node.content[step]
        return node, len(path)

    @cached_property
    def _tree(self) -> _Node:
        next_event = _events(self.yaml)
        next_event()
        if not isinstance(next_event(), DocumentStartEvent):
            return _Node((0, 0), (0, 0), "")
        with collector_paused():
            return _index(next_event(), None, next_event, {})


@contextmanager
def collector_paused() -> Generator[None]:
    """Python's cycle collector doubles the time to build a large tree, in which it finds nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def scalar(text: str) -> Any:
    """What an unquoted scalar stands for."""
    if match := _NUMBER(text):
        return int(text) if match.lastgroup else float(text)
    return _WORDS.get(text, text)


def _too_large(name: str) -> LevelError:
    message = f"the file is larger than the limit of {MAX_BYTES >> 20} MiB; use repeat, prefabs or mesh files"
    return LevelError([Problem(name, 1, 1, message)])


def _events(text: str) -> Callable[[], Any]:
    if text.lstrip().startswith(("{", "[")):
        # JSON writes a character beyond U+FFFF as two escapes, which YAML parsers refuse.
        text = _SURROGATE_PAIR.sub(_join_surrogates, text)
    return _Parser(text.encode("utf-8", "surrogatepass")).get_event


def _join_surrogates(match: re.Match[str]) -> str:
    return f"\\U{ord(bytes.fromhex(match[1] + match[2]).decode('utf-16-be')):08x}"


def _slip(key: str) -> str | None:
    """The typing slip behind a key with no value, if it is a known one."""
    if ":" in key:
        return f"{describe(key)} is read as one word; put a space after the colon"
    if key.isdigit():
        return (
            f"a comma cuts {describe(key)} from the number before it; write decimals with a point, as in 0.5"
        )
    return None


class _Builder:
    """One pass over the events. This is most of a large level's loading time, hence the inlined scalars."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.problems: list[Problem] = []
        self.scalars: dict[str, Any] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, count of values in it, its depth
        self.measured: dict[int, tuple[Any, int, int]] = {}
        self.aliased = 0

    @cached_property
    def lines(self) -> list[str]:
        return re.split("[\n\x85\u2028\u2029]", self.document.yaml)

    def build(self) -> Any:
        data = None
        try:
            self.next_event = _events(self.document.yaml)
            for event in iter(self.next_event, None):
                if type(event) is DocumentStartEvent:
                    value = self.value(self.next_event(), 0)
                    if data is not None and value is not None:
                        raise self.fatal(
                            event, "a second document starts here; remove the '---' or split the file"
                        )
                    data = value if data is None else data
        except yaml.YAMLError as error:
            raise LevelError([*self.problems, self.explain(error)]) from None
        if self.problems:
            raise LevelError(self.problems)
        return data

    def report(self, event: Any, message: str) -> None:
        mark = event.start_mark
        self.problems.append(Problem(self.document.name, mark.line + 1, mark.column + 1, message))

    def fatal(self, event: Any, message: str) -> LevelError:
        self.report(event, message)
        return LevelError(self.problems)

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is AliasEvent:
            return self.alias(event, depth)
        if event.tag is not None:
            self.report(
                event, f"YAML tags such as {describe(event.tag)} are not allowed; write the plain value"
            )
        if kind is ScalarEvent:
            value = event.value if event.style else scalar(event.value)
            if value is None and (colour := self.bare_colour(event.start_mark.line)):
                self.problems.append(colour)
        elif depth >= MAX_DEPTH:
            raise self.fatal(event, _TOO_DEEP)
        elif kind is MappingStartEvent:
            value = self.mapping(depth + 1)
        else:
            value = self.sequence(depth + 1)
        if event.anchor is not None:
            self.anchors[event.anchor] = self.measure(value)
        return value

    def sequence(self, depth: int) -> list[Any]:
        items = []
        next_event, scalars = self.next_event, self.scalars
        while (kind := type(event := next_event())) is not SequenceEndEvent:
            if (
                kind is ScalarEvent
                and event.anchor is event.tag
                and not event.style
                and (text := event.value)
            ):
                if text not in scalars:
                    scalars[text] = scalar(text)
                items.append(scalars[text])
            else:
                items.append(self.value(event, depth))
        return items

    def mapping(self, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        next_event, merged = self.next_event, False
        while (kind := type(event := next_event())) is not MappingEndEvent:
            if kind is not ScalarEvent or event.tag is not None:
                raise self.fatal(
                    event, "a key must be plain text; check the brackets and the indentation here"
                )
            key = event.value
            if event.anchor is not None:
                self.anchors[event.anchor] = (key, 1, 0)
            value = self.value(next_event(), depth)
            if key == "<<" and not event.style:
                if merged:
                    self.report(
                        event, "the key '<<' is given twice; merge several at once, as in <<: [*a, *b]"
                    )
                merged = True
                for other in value if isinstance(value, list) else [value]:
                    if not isinstance(other, dict):
                        raise self.fatal(event, "'<<' merges mappings; follow it with an alias such as *base")
                    inherited = other | inherited
            elif value is None and not event.style and (slip := _slip(key)):
                self.report(event, slip)
            elif key in entries:
                self.report(event, f"the key {describe(key)} is given twice; remove one or join the two")
            else:
                entries[key] = value
        return inherited | entries if inherited else entries

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise self.fatal(
                event, f"*{event.anchor} has no anchor; define &{event.anchor} above it, not around it"
            )
        value, count, height = self.anchors[event.anchor]
        self.aliased += count
        if self.aliased > MAX_ALIASED_VALUES:
            raise self.fatal(
                event, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values; use prefabs"
            )
        if depth + height > MAX_DEPTH:
            raise self.fatal(event, f"this alias nests deeper than the limit of {MAX_DEPTH}")
        return value

    def measure(self, value: Any) -> tuple[Any, int, int]:
        if not isinstance(value, dict | list):
            return value, 1, 0
        if id(value) not in self.measured:
            inner = [self.measure(item) for item in (value.values() if isinstance(value, dict) else value)]
            count = sum(item[1] for item in inner)  # whole numbers
            height = max((item[2] for item in inner), default=0)
            self.measured[id(value)] = value, count + 1, height + 1
        return self.measured[id(value)]

    def bare_colour(self, line: int) -> Problem | None:
        match = _BARE_COLOUR.search(self.lines[line]) if line < len(self.lines) else None
        if match is None or "#" in self.lines[line][: match.start()]:
            return None
        message = f'{match[1]} is read as a comment; put the colour in quotes: "{match[1]}"'
        return Problem(self.document.name, line + 1, match.start(1) + 1, message)

    def explain(self, error: yaml.YAMLError) -> Problem:
        """Turn the parser's complaint into the cause that a person would name."""
        name = self.document.name
        if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
            for number, text in enumerate(self.lines):
                if match := yaml.reader.Reader.NON_PRINTABLE.search(text):
                    message = (
                        f"the control character U+{ord(match[0]):04X} is not allowed; is this a text file?"
                    )
                    return Problem(name, number + 1, match.start() + 1, message)
            return Problem(name, 1, 1, "this is not YAML text")
        mark, opened = error.problem_mark, error.context_mark or error.problem_mark
        if "depth" in (error.problem or ""):  # the parser looks ahead, and may meet its own limit before ours
            return Problem(name, mark.line + 1, mark.column + 1, _TOO_DEEP)
        in_brackets = "flow" in (error.context or "")
        for line in range(opened.line if in_brackets else mark.line, min(mark.line + 1, len(self.lines))):
            if in_brackets and (colour := self.bare_colour(line)):
                return colour
        for line in range(max(mark.line - 1, 0), min(mark.line + 1, len(self.lines))):
            for pattern, message in _STRAY:
                if match := re.match(pattern, self.lines[line]):
                    return Problem(name, line + 1, match.start(1) + 1, message)
        if "escape" in (error.problem or ""):
            hint = "in double quotes '\\' starts an escape; use '/' or single quotes"
        elif "quoted" in (error.context or ""):
            mark, hint = opened, "close the quote that opens here"
        elif in_brackets:
            hint = f"check the commas and brackets from line {opened.line + 1}, column {opened.column + 1} on"
        elif "simple key" in (error.context or ""):
            mark, hint = opened, "write 'key: value', with a space after the colon"
        else:
            hint = (
                "check the indentation and the space after each colon, and quote text that has symbols in it"
            )
        return Problem(name, mark.line + 1, mark.column + 1, f"{error.problem}; {hint}")


class _Node(NamedTuple):
    """Where a value and its key start, as (line, column) from 0, and its children or its text."""

    start: tuple[int, int]
    key: tuple[int, int]
    content: dict[str | int, _Node] | str


def _index(event: Any, key: Any, next_event: Callable[[], Any], anchors: dict[str, _Node]) -> _Node:
    start = event.start_mark.line, event.start_mark.column
    key_start = (key.start_mark.line, key.start_mark.column) if key else start
    if isinstance(event, AliasEvent):
        return _Node(start, key_start, anchors[event.anchor or ""].content)
    children: dict[str | int, _Node] = {}
    if isinstance(event, SequenceStartEvent):
        while not isinstance(item := next_event(), SequenceEndEvent):
            children[len(children)] = _index(item, None, next_event, anchors)
    elif isinstance(event, MappingStartEvent):
        while not isinstance(inner := next_event(), MappingEndEvent):
            if inner.anchor is not None:
                anchors[inner.anchor] = _Node(start, start, inner.value)
            child = _index(next_event(), inner, next_event, anchors)
            if inner.value == "<<" and not inner.style and isinstance(child.content, dict):
                for merged in child.content.values() if 0 in child.content else [child]:
                    children = (merged.content if isinstance(merged.content, dict) else {}) | children
            else:
                children[inner.value] = child
    node = _Node(start, key_start, event.value if isinstance(event, ScalarEvent) else children)
    if event.anchor is not None:
        anchors[event.anchor] = node
    return node
