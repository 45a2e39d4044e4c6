"""Compiled kernels are kept between runs, and a bad cache never does more harm than a recompile."""

import os
import subprocess
import sys

import pytest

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
