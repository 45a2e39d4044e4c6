"""What people type or paste where the meaning is plain, although it is not what a program would write."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

_FENCED = re.compile(r"(\s*)```[\w ]*(\n.*\n)[ \t]*```\s*", re.DOTALL)
_SPECIAL_SPACE = "[\xa0\u2000-\u200a\u202f\u3000]"
_SEPARATING_SPACE = re.compile(
    rf"""(?P<quoted>"[^"\n]*"|'[^'\n]*')|(?:^(?:[ -]|{_SPECIAL_SPACE})+|[:,](?: |{_SPECIAL_SPACE})+)""",
    re.MULTILINE,
)
_INDENTATION = re.compile(r"^[ \t]+(?=[^\s#])", re.MULTILINE)
_NUMBER = re.compile(
    r"[-+]?(?:(?:0|[1-9][0-9]{0,18}|[1-9][0-9]{0,2}(?:_[0-9]{3}){1,5})(?P<fraction>\.[0-9]*)?|(?P<bare>\.[0-9]+))"
    r"(?P<exponent>[eE][-+]?[0-9]+)?"
).fullmatch
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def as_yaml(text: str) -> str:
    """Without a Markdown fence, special spaces, and tabs that indent. Lines keep their numbers."""
    if "```" in text and (fenced := _FENCED.fullmatch(text)):
        text = fenced[1] + fenced[2]
    if not text.isascii() and re.search(_SPECIAL_SPACE, text):
        text = _SEPARATING_SPACE.sub(lambda it: it["quoted"] or re.sub(_SPECIAL_SPACE, " ", it[0]), text)
    if "\n\t" in text and not text.lstrip().startswith(("{", "[")):
        indents = set(_INDENTATION.findall(text))
        # Beside lines that spaces indent, the nesting would depend on the width of a tab.
        if all(re.fullmatch(r"\t+ {0,3}", indent) for indent in indents):
            # Where there are only tabs, one of them puts a key under the first key of "- key".
            width = 4 if any(" " in indent for indent in indents) else 2
            text = _INDENTATION.sub(lambda it: it[0].replace("\t", " " * width), text)
    return text


def word(text: str) -> str:
    """A keyword without what does not matter: "Semi-implicit." is semi_implicit."""
    plain = unicodedata.normalize("NFKC", text).strip().removesuffix(".").casefold()
    return plain.replace("-", "_").replace(" ", "_")


def as_one_of(value: Any, names: Iterable[Any]) -> Any:
    """The one name that the value spells, or else the value."""
    if not isinstance(value, str) or value in (names := tuple(names)):
        return value
    alike = [name for name in names if word(str(name)) == word(value)]
    return alike[0] if len(alike) == 1 else value


def as_number(value: Any) -> Any:
    """The number that a text spells, or else the value. Commas and leading zeros have several meanings."""
    if not isinstance(value, str):
        return value
    text = unicodedata.normalize("NFKC", value) if re.search("[０-９]", value) else value
    if found := _NUMBER(text := text.strip().replace("−", "-").replace("–", "-")):
        return float(text) if found.lastgroup else int(text)
    return value


def as_flag(value: Any) -> Any:
    """The truth value that a text spells, or else the value."""
    return _FLAGS.get(word(value), value) if isinstance(value, str) else value
