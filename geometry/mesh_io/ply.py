"""PLY, in binary or as text: its vertices, and its polygons or triangle strips."""

from __future__ import annotations

import codecs
import re
import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..values.text import decode_keywords
from ..values.validation import Floats
from .polygons import triangulate, triangulate_alike, unstripped

_CODES = {
    **dict(
        zip(("char", "uchar", "short", "ushort", "int", "uint", "float", "double"), "bBhHiIfd", strict=True)
    ),
    **{np.dtype(code).name: code for code in "bBhHiIqQefd"},
}
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_END = re.compile(r"(?<=[\r\n])[ \t]*end_header[ \t]*(?:\r\n|\n|\r|$)")

_Columns = dict[str, Any]
"""By property: an array with an item for each row, or a list of tuples where the rows differ in length."""


class _Property(NamedTuple):
    name: str
    code: str  # as `struct` has it
    count_code: str | None  # for a list


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]

    def cut_short(self) -> ValueError:
        return ValueError(f"it is cut short or damaged: it lacks some of the {self.rows:,} {self.name} rows")


def read_ply(content: bytes) -> tuple[Floats, NDArray[np.int64]]:
    content = content.removeprefix(codecs.BOM_UTF8)
    text = decode_keywords(content)
    if not text.lstrip().lower().startswith("ply") or not (end := _END.search(text)):
        raise ValueError("it is cut short, or is not PLY: there is no header from `ply` to `end_header`")
    order, elements = _header(text[: end.start()])
    if order:
        tables = dict(_from_binary(content, end.end(), order, elements))
    else:
        lines = filter(str.strip, text[end.end() :].splitlines())
        tables = {element.name: _from_text(lines, element) for element in elements if element.properties}
    if not {"x", "y", "z"} <= tables.get("vertex", {}).keys():
        raise ValueError("its header has no vertex element with x, y and z")
    vertices = np.stack([np.asarray(tables["vertex"][axis], np.float64) for axis in "xyz"], axis=1)
    if not np.isfinite(vertices).all():
        raise ValueError("a vertex is NaN or infinite")
    faces, strips = (_corner_lists(tables, name, len(vertices)) for name in ("face", "tristrips"))
    if isinstance(faces, np.ndarray) and faces.shape[1] >= 3:
        triangles = [triangulate_alike(vertices, faces.astype(np.int64))]
    else:
        triangles = [triangulate(vertices, (face for face in faces if len(face) >= 3))]
    for row in strips:
        corners = np.array(row, np.int64)
        triangles += [unstripped(run[run >= 0]) for run in np.split(corners, np.flatnonzero(corners < 0))]
    return vertices, np.concatenate(triangles)


def _corner_lists(tables: dict[str, _Columns], element: str, count: int) -> Any:
    columns = tables.get(element, {})
    lists: Any = columns.get("vertex_indices", columns.get("vertex_index", []))
    every = lists if isinstance(lists, np.ndarray) else np.array([index for row in lists for index in row])
    if every.size and not (-1 if element == "tristrips" else 0) <= every.min() <= every.max() < count:
        raise ValueError("a face names a vertex that is not there")
    return lists


def _header(text: str) -> tuple[str, list[_Element]]:
    order, elements = None, []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            match line.lower().split():
                case ["format", name, *_]:
                    order = _BYTE_ORDERS[name]
                case ["element", name, rows] if rows.isdecimal():
                    elements.append(_Element(name, int(rows), []))
                case ["property", "list", count, item, name]:
                    elements[-1].properties.append(_Property(name, _CODES[item], _CODES[count]))
                case ["property", item, name]:
                    elements[-1].properties.append(_Property(name, _CODES[item], None))
                case ["element" | "property", *_]:
                    raise KeyError
        except LookupError:
            raise ValueError(f"line {number}: {line.strip()[:60]!r} is not understood") from None
    if order is None:
        raise ValueError("its header has no format line")
    return order, elements


def _from_text(lines: Iterator[str], element: _Element) -> _Columns:
    columns: list[list[Any]] = [[] for _ in element.properties]
    for row, line in enumerate(islice(lines, min(element.rows, 1 << 62)), 1):
        words = iter(line.split())
        try:
            for column, (_, code, count_code) in zip(columns, element.properties, strict=True):
                if count_code is None:
                    column.append(float(next(words)))
                    continue
                count = int(next(words))
                column.append(tuple(map(float if code in "efd" else int, islice(words, count))))
                if len(column[-1]) < count:
                    raise StopIteration
        except StopIteration:
            raise ValueError(f"it is cut short or damaged: {element.name} {row:,} lacks a number") from None
        except ValueError:
            raise ValueError(f"{element.name} {row:,}: {line.strip()[:60]!r} is not all numbers") from None
    if len(columns[0]) < element.rows:
        raise element.cut_short()
    return {
        name: np.array(column, "f" if code == "f" else "d") if count_code is None else column
        for column, (name, code, count_code) in zip(columns, element.properties, strict=True)
    }


def _from_binary(
    content: bytes, offset: int, order: str, elements: list[_Element]
) -> Iterator[tuple[str, _Columns]]:
    for element in elements:
        if not element.rows or not element.properties:
            yield element.name, {each.name: [] for each in element.properties}
            continue
        first, stop = _rows(content, offset, order, element, 1)
        if (end := offset + (stop - offset) * element.rows) <= len(content):
            # Most files have lists of one length, and so can be read as one table.
            fields, lengths = [], {}
            for place, (name, code, count_code) in enumerate(element.properties):
                if count_code:
                    lengths[f"{place} count"] = len(first[name][0])
                    fields.append((f"{place} count", order + count_code, ()))
                fields.append((str(place), order + code, np.shape(first[name][0])))
            table = np.frombuffer(content, np.dtype(fields), element.rows, offset)
            if all((table[name] == length).all() for name, length in lengths.items()):
                yield element.name, {each.name: table[str(k)] for k, each in enumerate(element.properties)}
                offset = end
                continue
        columns, offset = _rows(content, offset, order, element, element.rows)
        yield element.name, columns


def _rows(content: bytes, offset: int, order: str, element: _Element, count: int) -> tuple[_Columns, int]:
    """So many rows, one by one, and the offset after them."""

    def take(layout: str) -> tuple[Any, ...]:
        nonlocal offset
        values = struct.unpack_from(layout, content, offset)
        offset += struct.calcsize(layout)
        return values

    if count > len(content) - offset:
        raise element.cut_short()
    columns: _Columns = {each.name: [] for each in element.properties}
    try:
        for _ in range(count):
            for name, code, count_code in element.properties:
                if count_code:
                    columns[name].append(take(f"{order}{take(order + count_code)[0]}{code}"))
                else:
                    columns[name].append(take(order + code)[0])
    except struct.error:
        raise element.cut_short() from None
    return columns, offset
