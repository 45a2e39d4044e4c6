"""Compiled kernels are kept between runs, and a bad cache never does more harm than a recompile."""

import os
import subprocess
import sys

import pytest

from polhode.kernels.language.sources import fingerprint

HELPER = "from polhode.kernels import inline\n@inline\ndef scale(x: float) -> float:\n    return {} * x\n"
PROGRAM = """
from polhode.kernels import kernel
from helper import scale
@kernel
def scaled(x: float) -> float:
    return scale(x)
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "helper.py").write_text(HELPER.format(2))
    environment = os.environ | {"POLHODE_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", "import program; print(program.scaled(10.0))"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda: subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes)


def outcome(process):
    """The result, and whether it had to be compiled."""
    result, messages = process.communicate()
    assert process.returncode == 0, messages
    return float(result), "compiling" in messages


def test_two_first_runs_at_once_a_changed_helper_and_a_cut_file(start, tmp_path):
    assert [outcome(process)[0] for process in [start(), start()]] == [20, 20]
    assert outcome(start()) == (20, False)
    (tmp_path / "helper.py").write_text(HELPER.format(3))
    assert outcome(start()) == (30, True)
    for path in (tmp_path / "cache").rglob("*.bin"):
        path.write_bytes(path.read_bytes()[:-100])
    assert outcome(start()) == (30, True)


def test_a_cache_that_cannot_be_written(start, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert outcome(start()) == (20, True)


def run(program, **variables):
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_workers_compile_what_the_cache_lacks_and_the_caller_never_imports_numba(tmp_path):
    program = """
import sys
from polhode.kernels import POOL_KERNELS, load_kernels
sys.modules["polhode.kernels.runtime.compiling"].usable_cores = lambda: 2
load_kernels(POOL_KERNELS)
assert "numba" not in sys.modules
"""
    assert "compiling" in run(program, POLHODE_CACHE=str(tmp_path)).stderr
    assert len(list(tmp_path.rglob("*.bin"))) == 2
    assert not run(program, POLHODE_CACHE=str(tmp_path)).stderr


def test_no_fingerprint_depends_on_what_the_process_has_done():
    program = """
from polhode.game import load_app
from polhode.kernels.language import sources
from polhode.kernels.runtime.registry import engine_kernels
{}
sources._summary.cache_clear()
print(sorted((kernel.__name__, sources.fingerprint(kernel)) for kernel in engine_kernels()))
"""
    fresh = run(program.format(""), PYTHONHASHSEED="1").stdout
    assert fresh.count("(") > 20
    assert run(program.format("load_app('playground').tick(3)"), PYTHONHASHSEED="2").stdout == fresh


def test_running_the_bundled_levels_imports_no_heavy_library():
    program = """
import sys
from polhode.game import load_app
from polhode.levels import bundled_levels
for name in bundled_levels():
    load_app(name).tick(2)
print(*{"numba", "scipy", "trimesh", "coacd"} & set(sys.modules))
"""
    run(program)  # fills the cache, if it is cold
    assert not run(program).stdout.strip()


def fingerprint_of(source, module="game"):
    names = {"__name__": module}
    exec("import enum, numpy as np\nfrom polhode.kernels import *\n" + source, names)
    return fingerprint(names["f"])


@pytest.mark.parametrize(
    "source",
    [
        "K = {}\ndef f(): return K",
        "K = np.array([0, {}])\ndef f(): return K[1]",
        "K = dict(a=[{}])\ndef f(): return K['a'][0]",
        "class K(enum.IntEnum): A = {}\ndef f(): return K.A",
        "class K: A = {}\ndef f(): return K.A",
        "K = (lambda: {},)\ndef f(): return K[0]()",
        "def g(x={}): return x\ndef f(): return g()",
        "f = (lambda k: lambda: k)({})",
        "from typing import Annotated\nclass T(Tables): a: Annotated[Column[int], {}]\ndef f(t: T): pass",
    ],
)
def test_a_fingerprint_sees_a_constant_wherever_it_is_kept(source):
    assert fingerprint_of(source.format(1)) == fingerprint_of(source.format(1))
    assert fingerprint_of(source.format(1)) != fingerprint_of(source.format(2))


def test_a_fingerprint_ignores_what_shapes_no_code():
    source = "speed = {}\ndef f(t):\n    'About {}.'\n    return t.speed"
    assert fingerprint_of(source.format(1, "one")) == fingerprint_of("\n" + source.format(2, "two"), "moved")
