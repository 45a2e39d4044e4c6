"""Symbolic numbers and references, whose operators emit LLVM instructions.

No instruction carries a fast-math flag, so LLVM neither fuses nor reorders them: the bits are the same on
every CPU and at every lane width.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from llvmlite import ir

from ..language.lanes import WIDTH, Group, Symbol, tracing
from ..language.memory import CACHE_LINE, Fixed, Grouped, Layout, Leaf, Link, Record, Span

TYPES: dict[str, Any] = {
    "bool": ir.IntType(1),
    "i8": ir.IntType(8),
    "i32": ir.IntType(32),
    "i64": ir.IntType(64),
    "f32": ir.FloatType(),
    "f64": ir.DoubleType(),
}
BYTES = TYPES["i8"].as_pointer()
_i32, _i64 = TYPES["i32"], TYPES["i64"]


_now = SimpleNamespace(builder=None, out_of_bounds=None)  # only one thread compiles at a time


@contextmanager
def emitting(builder: Any, out_of_bounds: Callable[[tuple[str]], None] | None) -> Iterator[None]:
    """Direct the symbols' operators, and the language's primitives, to this builder.

    `out_of_bounds` emits the raising of an IndexError with these arguments. Without it, no index is checked.
    """
    before = _now.builder, _now.out_of_bounds, tracing.instructions
    _now.builder, _now.out_of_bounds, tracing.instructions = builder, out_of_bounds, sys.modules[__name__]
    try:
        yield
    finally:
        _now.builder, _now.out_of_bounds, tracing.instructions = before


def llvm_type(kind: str, wide: bool) -> Any:
    return ir.VectorType(TYPES[kind], WIDTH) if wide else TYPES[kind]


def _arithmetic(on_floats: str, on_integers: str, flipped: bool = False) -> Callable[[Any, Any], Any]:
    def operate(a: Any, b: Any) -> Any:
        if isinstance(b, Group):
            return NotImplemented
        a, b = unify((b, a) if flipped else (a, b), floating=not on_integers)
        emit = getattr(_now.builder, on_floats if a.kind[0] == "f" else on_integers)
        return Num(emit(a.value, b.value), a.kind, a.wide)

    return operate


def _comparison(sign: str) -> Callable[[Any, Any], Any]:
    def compare(a: Any, b: Any) -> Num:
        a, b = unify((a, b))
        builder = _now.builder
        on_floats = builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered
        emit = on_floats if a.kind[0] == "f" else builder.icmp_signed
        return Num(emit(sign, a.value, b.value), "bool", a.wide)

    return compare


class Num(Symbol):
    """A scalar, or eight lanes."""

    __slots__ = ("kind", "value", "wide")

    def __init__(self, value: Any, kind: str, wide: bool) -> None:
        self.value, self.kind, self.wide = value, kind, wide

    __add__, __radd__ = _arithmetic("fadd", "add"), _arithmetic("fadd", "add", True)
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", True)
    __mul__, __rmul__ = _arithmetic("fmul", "mul"), _arithmetic("fmul", "mul", True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", ""), _arithmetic("fdiv", "", True)
    __and__ = __rand__ = _arithmetic("", "and_")
    __or__ = __ror__ = _arithmetic("", "or_")
    __xor__ = __rxor__ = _arithmetic("", "xor")
    __lshift__, __rlshift__ = _arithmetic("", "shl"), _arithmetic("", "shl", True)
    __rshift__ = _arithmetic("", "ashr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = map(_comparison, ("==", "!="))  # type: ignore[assignment]

    def __neg__(self) -> Num:
        return Num(_now.builder.fneg(self.value), self.kind, self.wide) if self.kind[0] == "f" else 0 - self

    def __invert__(self) -> Num:
        return self ^ (True if self.kind == "bool" else -1)

    def __abs__(self) -> Num:
        return call_math("fabs", self) if self.kind[0] == "f" else select(self < 0, -self, self)

    def __getitem__(self, lane: Any) -> Num:
        return _scalar(Num(_now.builder.extract_element(self.value, _int(lane)), self.kind, False))

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on data: use select(), &, | and ~, or make it @inline")


def _scalar(number: Num) -> Num:
    return convert(number, {"f": "f64", "i": "i64", "b": "bool"}[number.kind[0]], False)


def _int(value: Any) -> Any:
    return convert(value, "i64", False).value


def _kind(value: Any) -> str:
    if isinstance(value, Num):
        return value.kind
    return "bool" if isinstance(value, bool) else "i64" if isinstance(value, int) else "f64"


def unify(values: Any, floating: bool = False) -> list[Num]:
    """Bring numbers to one kind. Lanes set the precision, and a float among integers makes floats."""
    lanes = [v.kind for v in values if isinstance(v, Num) and v.wide]
    kinds = [_kind(v) for v in values]
    kind = max(lanes or kinds, key=list(TYPES).index)
    if kind[0] != "f" and (floating or "f64" in kinds):
        kind = "f32" if lanes else "f64"
    elif kind == "bool" and "i64" in kinds:
        kind = "i32"
    return [convert(v, kind, bool(lanes)) for v in values]


def convert(value: Any, kind: str, wide: bool) -> Num:
    builder, target = _now.builder, llvm_type(kind, wide)
    if not isinstance(value, Num):
        constant = ir.Constant(TYPES[kind], float(value) if kind[0] == "f" else int(value))
        return Num(ir.Constant(target, [constant] * WIDTH) if wide else constant, kind, wide)
    if value.wide and not wide:
        raise TypeError("lanes were given where one number is needed")
    if wide and not value.wide:
        one = builder.insert_element(target(ir.Undefined), convert(value, kind, False).value, _i32(0))
        return Num(_shuffle(one, one, [0] * WIDTH), kind, True)
    if value.kind == kind:
        return value
    if kind == "bool":
        return _comparison("!=")(value, 0)
    grows = list(TYPES).index(kind) > list(TYPES).index(value.kind)
    casts = {"ff": "fpext" if grows else "fptrunc", "ii": "sext" if grows else "trunc"}
    casts |= {"if": "sitofp", "bf": "uitofp", "bi": "zext"}
    if value.kind[0] + kind[0] not in casts:
        raise TypeError("a float was given where an integer is needed")
    return Num(getattr(builder, casts[value.kind[0] + kind[0]])(value.value, target), kind, wide)


def _call(name: str, result: Any, *arguments: Any) -> Any:
    module, signature = _now.builder.module, ir.FunctionType(result, [a.type for a in arguments])
    return _now.builder.call(module.globals.get(name) or ir.Function(module, signature, name), arguments)


def call_math(name: str, number: Num) -> Num:
    (number,) = unify([number], floating=True)
    suffix = (f"v{WIDTH}" if number.wide else "") + number.kind
    return Num(_call(f"llvm.{name}.{suffix}", number.value.type, number.value), number.kind, number.wide)


def select(condition: Num, yes: Any, no: Any) -> Num:
    yes, no = unify((yes, no, condition) if condition.wide else (yes, no))[:2]
    return Num(_now.builder.select(condition.value, yes.value, no.value), yes.kind, yes.wide)


def lane_numbers() -> Num:
    return Num(ir.Constant(llvm_type("i32", True), list(range(WIDTH))), "i32", True)


def lane_bits(mask: Num) -> Num:
    return Num(_now.builder.zext(_now.builder.bitcast(mask.value, ir.IntType(WIDTH)), _i64), "i64", False)


def first_bit(bits: Num) -> Num:
    return Num(_now.builder.cttz(_int(bits), TYPES["bool"](0)), "i64", False)


def pause() -> None:
    architecture = _now.builder.module.triple.partition("-")[0]
    if architecture == "x86_64":
        _call("llvm.x86.sse2.pause", ir.VoidType())
    elif architecture in ("aarch64", "arm64"):
        _call("llvm.aarch64.isb", ir.VoidType(), _i32(15))  # `yield` does nothing on most cores


class Ref(Symbol):
    """A reference to a struct; or to eight, one a lane, if `_at` is a list of addresses."""

    __slots__ = ("_at", "_record")
    _at: Any
    _record: Record

    def __init__(self, at: Any, record: Record) -> None:
        object.__setattr__(self, "_at", at)
        object.__setattr__(self, "_record", record)

    def _field(self, name: str) -> tuple[Any, Layout]:
        if name not in self._record.fields:
            raise AttributeError(f"{self._record.struct.__name__} has no field {name!r}")
        return _step(self._at, self._record.offset(name)), self._record.fields[name]

    def __getattr__(self, name: str) -> Any:
        return _load(*self._field(name))

    def __setattr__(self, name: str, value: Any) -> None:
        _store(*self._field(name), value)


class Items(Symbol):
    """A column."""

    __slots__ = ("at", "item", "length")

    def __init__(self, at: Any, length: Any, item: Layout) -> None:
        self.at, self.length, self.item = at, length, item

    def address(self, index: Any) -> Any:
        if isinstance(index, Num) and index.wide:
            return [self.address(index[lane]) for lane in range(WIDTH)]
        builder, row = _now.builder, _int(index)
        if _now.out_of_bounds:
            with builder.if_then(builder.icmp_unsigned(">=", row, self.length), likely=False):
                _now.out_of_bounds((f"no such row of {self.item}",))
        return _step(self.at, builder.mul(row, _i64(self.item.dtype.itemsize), flags=["nsw"]))

    def __getitem__(self, index: Any) -> Any:
        return _load(self.address(index), self.item)

    def __setitem__(self, index: Any, value: Any) -> None:
        _store(self.address(index), self.item, value)


def _step(at: Any, offset: Any) -> Any:
    if isinstance(at, list):
        return [_step(address, offset) for address in at]
    return _now.builder.gep(at, [_i64(offset) if isinstance(offset, int) else offset], inbounds=True)


def _typed(at: Any, kind: Any) -> Any:
    return _now.builder.bitcast(at, kind.as_pointer())


def _load_unchanging(at: Any, kind: Any) -> Any:
    value = _now.builder.load(_typed(at, kind))
    value.set_metadata("invariant.load", _now.builder.module.add_metadata([]))
    return value


def flatten(value: Any) -> list[Any]:
    return [leaf for member in value for leaf in flatten(member)] if isinstance(value, Group) else [value]


def assemble(group: Any, leaves: list[Any]) -> Any:
    if len(group.dimensions) == 1:
        return group(*leaves)
    width = group.dimensions[1]
    return group(*(group.row_type(*leaves[i : i + width]) for i in range(0, len(leaves), width)))


def _load(at: Any, layout: Layout) -> Any:
    builder = _now.builder
    match layout:
        case Leaf(kind, wide):
            stored = "i8" if kind == "bool" else kind
            if isinstance(at, list):
                value = llvm_type(stored, True)(ir.Undefined)
                for lane, address in enumerate(at):
                    one = builder.load(_typed(address, TYPES[stored]))
                    value = builder.insert_element(value, one, _i32(lane))
                return convert(Num(value, stored, True), "i32" if kind == "i8" else kind, True)
            value = builder.load(_typed(at, llvm_type(stored, wide)), align=layout.dtype.base.itemsize)
            number = convert(Num(value, stored, wide), kind, wide)
            return number if wide else _scalar(number)
        case Grouped(group, Leaf("f64", False) as leaf) if isinstance(at, list):
            count = math.prod(group.dimensions)
            leaves = [number for i in range(0, count - 1, 2) for number in _gather_pair(_step(at, 8 * i))]
            return assemble(
                group, leaves + [_load(_step(at, 8 * i), leaf) for i in range(len(leaves), count)]
            )
        case Grouped(group, leaf):
            size = leaf.dtype.itemsize
            return assemble(
                group, [_load(_step(at, size * i), leaf) for i in range(math.prod(group.dimensions))]
            )
        case Fixed(item, length):
            return Items(at, _i64(length), item)
        case Span(item):
            return Items(_load_unchanging(at, BYTES), _load_unchanging(_step(at, 8), _i64), item)
        case Link(tables):
            return Ref(_load_unchanging(at, BYTES), Record(tables))
        case Record():
            return Ref(at, layout)


def _store(at: Any, layout: Layout, value: Any) -> None:
    builder = _now.builder
    match layout:
        case Leaf(kind, wide):
            stored = "i8" if kind == "bool" else kind
            wide = wide or isinstance(at, list)
            bits = convert(convert(value, kind, wide), stored, wide).value
            if isinstance(at, list):
                for lane, address in enumerate(at):
                    builder.store(builder.extract_element(bits, _i32(lane)), _typed(address, TYPES[stored]))
            else:
                builder.store(bits, _typed(at, bits.type), align=layout.dtype.base.itemsize)
        case Grouped(group, Leaf("f64", False) as leaf) if isinstance(value, group) and isinstance(at, list):
            leaves = flatten(value)
            for i in range(0, len(leaves) - 1, 2):
                _scatter_pair(_step(at, 8 * i), leaves[i], leaves[i + 1])
            if len(leaves) % 2:
                _store(_step(at, 8 * (len(leaves) - 1)), leaf, leaves[-1])
        case Grouped(group, leaf) if isinstance(value, group):
            for i, number in enumerate(flatten(value)):
                _store(_step(at, leaf.dtype.itemsize * i), leaf, number)
        case Record() if isinstance(value, Ref) and value._record == layout:
            size, volatile = _i64(layout.dtype.itemsize), TYPES["bool"](0)
            _call("llvm.memmove.p0.p0.i64", ir.VoidType(), at, value._at, size, volatile)
        case _:
            raise TypeError(f"cannot store a {type(value).__name__} in {layout}")


def local(struct: type) -> Ref:
    record = Record(struct)
    with _now.builder.goto_entry_block():
        room = _now.builder.alloca(ir.ArrayType(_i64, -(-record.dtype.itemsize // 8)))
    room.align = 4 * WIDTH
    return Ref(_now.builder.bitcast(room, BYTES), record)


def tail(column: Items, first: Any) -> Items:
    builder, row = _now.builder, _int(first)
    offset = builder.mul(row, _i64(column.item.dtype.itemsize), flags=["nsw"])
    return Items(builder.gep(column.at, [offset]), builder.sub(column.length, row), column.item)


def prefetch(column: Items, row: Any) -> None:
    at, for_writing, keep_near, data = column.address(row), _i32(1), _i32(3), _i32(1)
    for offset in range(0, column.item.dtype.itemsize, CACHE_LINE):
        _call("llvm.prefetch.p0", ir.VoidType(), _step(at, offset), for_writing, keep_near, data)


def atomic(operation: str, column: Items, row: Any, value: Any) -> Num:
    at = _typed(column.address(row), _i64)
    return Num(_now.builder.atomic_rmw(operation, at, _int(value), "seq_cst"), "i64", False)


def atomic_read(column: Items, row: Any) -> Num:
    return Num(_now.builder.load_atomic(_typed(column.address(row), _i64), "seq_cst", 8), "i64", False)


TASK = ir.FunctionType(TYPES["bool"], [BYTES, _i64])
"""A kernel as the thread pool calls it: with its tables and a worker's number. False if it raised."""


def call_at(address: Num, tables: Num, number: Num) -> Num:
    builder = _now.builder
    task = builder.inttoptr(address.value, TASK.as_pointer())
    return Num(builder.call(task, [builder.inttoptr(tables.value, BYTES), number.value]), "bool", False)


def _shuffle(a: Any, b: Any, order: list[int]) -> Any:
    return _now.builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_i32, len(order)), order))


_PAIR = ir.VectorType(TYPES["f64"], 2)
_FIRSTS, _SECONDS = (
    [k + half + WIDTH * side for k in range(0, WIDTH, 2) for side in (0, 1)] for half in (0, 1)
)


def _gather_pair(at: list[Any]) -> list[Num]:
    """Two neighbouring float64s from each lane's address, with half the loads that each alone would take."""
    pairs, sides = [_now.builder.load(_typed(address, _PAIR), align=8) for address in at], []
    for a, b, c, d in (pairs[0::2], pairs[1::2]):
        sides.append(_shuffle(_shuffle(a, b, [0, 1, 2, 3]), _shuffle(c, d, [0, 1, 2, 3]), list(range(WIDTH))))
    return [Num(_shuffle(sides[0], sides[1], order), "f64", True) for order in (_FIRSTS, _SECONDS)]


def _scatter_pair(at: list[Any], first: Any, second: Any) -> None:
    one, other = (convert(number, "f64", True).value for number in (first, second))
    sides = [_shuffle(one, other, order) for order in (_FIRSTS, _SECONDS)]
    for lane, address in enumerate(at):
        side, start = sides[lane & 1], lane & ~1
        _now.builder.store(_shuffle(side, side, [start, start + 1]), _typed(address, _PAIR), 8)


def _transpose_halves(rows: list[Any]) -> list[Any]:
    """Transpose the two 4×4 blocks that lie side by side in four vectors."""
    low, high = [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]
    front, back = [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]
    pairs = [(_shuffle(rows[0], rows[1], o), _shuffle(rows[2], rows[3], o)) for o in (low, high)]
    return [_shuffle(a, b, order) for a, b in pairs for order in (front, back)]


_QUAD = ir.VectorType(TYPES["f32"], 4)


def _named_lanes(layout: Layout, lanes: list[Num]) -> Any:
    """The value of a field that starts at the first of these words."""
    match layout:
        case Leaf("f32"):
            return lanes[0]
        case Leaf("i32"):
            return Num(_now.builder.bitcast(lanes[0].value, llvm_type("i32", True)), "i32", True)
        case Grouped(group, Leaf("f32")):
            return assemble(group, lanes[: math.prod(group.dimensions)])
        case Fixed(item, length):
            return [_named_lanes(item, lanes[i * item.dtype.itemsize // 4 :]) for i in range(length)]
        case Record():
            fields = layout.fields.items()
            return SimpleNamespace(**{n: _named_lanes(f, lanes[layout.offset(n) // 4 :]) for n, f in fields})
    raise TypeError(f"cannot gather {layout}: every field must be 32 bits wide")


def gather(column: Items, rows: Num) -> Any:
    at, lanes = column.address(rows), []
    for offset in range(0, column.item.dtype.itemsize - 15, 16):
        quads = [_now.builder.load(_typed(_step(a, offset), _QUAD), align=4) for a in at]
        joined = [_shuffle(quads[i], quads[i + 4], list(range(WIDTH))) for i in range(4)]
        lanes += [Num(value, "f32", True) for value in _transpose_halves(joined)]
    return _named_lanes(column.item, lanes)


def scatter(column: Items, rows: Num, fields: dict[str, Any]) -> None:
    record = column.item
    assert isinstance(record, Record)
    words: dict[int, Any] = {}
    for name, value in fields.items():
        members = value if isinstance(value, list) else [value]
        words.update(enumerate((n for m in members for n in flatten(m)), record.offset(name) // 4))
    at = column.address(rows)
    for quad in sorted({word // 4 for word in words}):
        lanes = [convert(words.get(4 * quad + i, 0.0), "f32", True).value for i in range(4)]
        for i, pair in enumerate(_transpose_halves(lanes)):
            for lane, half in ((i, [0, 1, 2, 3]), (i + 4, [4, 5, 6, 7])):
                _now.builder.store(_shuffle(pair, pair, half), _typed(_step(at[lane], 16 * quad), _QUAD), 4)
