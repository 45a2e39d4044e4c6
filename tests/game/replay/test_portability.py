"""Only + − × ÷ √ give the same bits on every machine, so nothing else may decide a result."""

import ast
import math
import re
from pathlib import Path

import pytest

from polhode.kernels.host.targets import this_machine
from polhode.kernels.runtime.compiling import object_code
from polhode.kernels.runtime.registry import engine_kernels

ROOT = Path(__file__).parents[3]
# What only draws, stores, times or reports.
BYSTANDERS = (
    "systems/render/",
    "game/window/",
    "game/cli/",
    "game/testing/",
    "game/packing/",
    "game/replay/",
    "game/output/plots.py",
    "game/output/trace.py",
    "game/output/video.py",
    "ecs/schedule.py",
)
SOURCES = sorted(
    path
    for folder in ("kernels", "geometry", "ecs", "systems", "levels", "game")
    for path in (ROOT / folder).rglob("*.py")
    if not path.relative_to(ROOT).as_posix().startswith(BYSTANDERS)
)

LIBM = (
    r"(?:a|arc)?(?:sin|cos|tan)h?|a(?:rc)?tan2|sincos|exp(?:2|10|m1)?|log(?:2|10|1p)?"
    r"|pow|(?:float_)?power|hypot|cbrt|erfc?|[lt]?gamma|fma"
)
BLAS = r"v?dot|vecdot|inner|matmul|tensordot|einsum|linalg|cov|polyfit|convolve|sumprod|dist|interp"
is_banned = re.compile(f"{LIBM}|{BLAS}").fullmatch
# A line is let off by one of these, where the search cannot see it for itself.
EXCUSES = ("# whole numbers", "# not floats", "# decides no result")


def is_whole(node):
    """Whether an expression can be seen to give whole numbers."""
    match node:
        case ast.Constant(value=int()) | ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.BinOp(op=ast.LShift() | ast.BitAnd()) | ast.Call(func=ast.Name(id="len" | "int" | "bool")):
            return True
        case ast.Call(func=ast.Name(id="map"), args=[ast.Name(id="len"), *_]):
            return True
        case ast.GeneratorExp(elt=item) | ast.ListComp(elt=item):
            return is_whole(item)
    return False


def offence(node):
    match node:
        case ast.BinOp(op=ast.MatMult()) | ast.AugAssign(op=ast.MatMult()):
            return "@"
        case ast.BinOp(op=ast.Pow(), left=base) if not is_whole(base):
            return "**"
        case ast.AugAssign(op=ast.Pow()):
            return "**"
        case ast.Attribute(value=ast.Name(id="math" | "cmath" | "np" | "numpy"), attr=name) if is_banned(
            name
        ):
            return name
        case ast.Attribute(attr="dot" | "linalg" as name):
            return name
        case ast.ImportFrom(module=str(module), level=0, names=names) if module.startswith(
            ("math", "numpy", "scipy")
        ):
            return next((n for n in [*module.split("."), *(a.name for a in names)] if is_banned(n)), None)
        case ast.Call(func=ast.Name(id="pow")):
            return "pow"
        case ast.Call(func=ast.Name(id="sum"), args=[items, *_]) if not is_whole(items):
            return "sum, which rounds differently from Python 3.12 on"
        case ast.keyword(arg="fastmath", value=value) if ast.unparse(value) != "False":
            return "fastmath"
    return None


def offences(text):
    lines = text.splitlines()
    return [
        (node.lineno, found)
        for node in ast.walk(ast.parse(text))
        if (found := offence(node))
        and not any(excuse in line for line in lines[node.lineno - 1 : node.end_lineno] for excuse in EXCUSES)
    ]


def test_no_source_of_results_calls_libm_or_blas():
    assert len(SOURCES) > 100
    found = [
        f"{path.relative_to(ROOT)}:{line}: {what}"
        for path in SOURCES
        for line, what in offences(path.read_text(encoding="utf-8"))
    ]
    assert not found, "\n".join([*found, f"fix each, or end its line with one of {EXCUSES}"])


@pytest.mark.parametrize(
    "line",
    [
        "a @ b",
        "x**2",
        "math.sin(x)",
        "np.linalg.norm(x)",
        "a.dot(b)",
        "from math import exp",
        "sum(masses)",
        "jit(fastmath=True)",
    ],
)
def test_the_search_of_sources_can_find(line):
    assert offences(line)


def libm_symbols(code):
    """A call out of an object file leaves the callee's name in its table of symbols, ended by a zero."""
    return re.findall(rb"(?<![A-Za-z])(%b)f?\0" % LIBM.encode(), code)


def test_no_kernel_calls_libm():
    kernels = engine_kernels()
    assert len(kernels) > 10
    for symbol, code in object_code(kernels, this_machine()).items():
        assert not libm_symbols(code), symbol


def test_the_search_of_machine_code_can_find():
    def wave(x: float) -> float:
        return math.sin(x)

    assert b"sin" in libm_symbols(*object_code([wave], this_machine()).values())
