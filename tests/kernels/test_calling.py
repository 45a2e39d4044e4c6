"""Arguments, results and errors cross between Python and compiled code."""

import math
import sys

import numpy as np
import pytest

from polhode.kernels import Column, Tables, floor, kernel, load_kernels, subroutine
from polhode.kernels.host.targets import shipped_targets
from polhode.kernels.runtime import loading
from polhode.kernels.runtime.cache import symbol_of
from polhode.kernels.runtime.linking import write_libraries
from polhode.kernels.vectors import Vec


class Numbers(Tables):
    values: Column[float]


class Others(Tables):
    values: Column[float]


@kernel
def mixed(numbers: Numbers, row: int, flag: bool, vector: Vec) -> tuple[float, int, bool]:
    return floor(numbers.values[row] * vector.z), row - (1 << 40), not flag


def test_arguments_and_results_of_every_kind():
    numbers, vector = Numbers(values=np.array([1.0, 2.5])), Vec(0, 0, 3.0)
    result = mixed(numbers, np.int32(1), np.True_, vector)
    assert result == (7.0, 1 - 2**40, False)
    assert list(map(type, result)) == [float, int, bool]
    counts = sys.getrefcount(vector.z), sys.getrefcount(numbers)
    for _ in range(100):
        mixed(numbers, 0, False, vector)
    assert counts == (sys.getrefcount(vector.z), sys.getrefcount(numbers))


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((Numbers(), 0), TypeError, "takes 4 arguments"),
        ((Numbers(), 0.5, True, Vec(0, 0, 0)), TypeError, "integer"),
        ((Numbers(), 1 << 70, True, Vec(0, 0, 0)), OverflowError, "too"),
        ((Others(), 0, True, Vec(0, 0, 0)), AttributeError, "Numbers"),
        ((Numbers(), 0, True, Vec(0, 0, "1")), TypeError, "real number"),
    ],
)
def test_errors_reach_python(arguments, error, words):
    with pytest.raises(error, match=words):
        mixed(*arguments)


def test_a_bad_index_raises_where_bounds_are_checked(monkeypatch):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    checked, numbers = kernel(mixed.function), Numbers(values=np.ones(2))
    assert checked(numbers, 1, True, Vec(0, 0, 1))[0] == 1
    for row in (2, -1):
        with pytest.raises(IndexError, match="no such row"):
            checked(numbers, row, True, Vec(0, 0, 1))


def test_what_is_not_in_the_language_is_refused():
    def prints(x: float) -> None:
        print(x)

    def takes_an_array(x: np.ndarray) -> None:
        pass

    def returns_a_vector(x: float) -> Vec:
        return Vec(x, x, x)

    for function, words in {
        prints: "cannot print",
        takes_an_array: "columns",
        returns_a_vector: "returns",
    }.items():
        with pytest.raises(TypeError, match=words):
            load_kernels([kernel(function)])


def test_a_mistake_in_a_helper_is_reported_once_with_its_line():
    @subroutine
    def innermost(x):
        return x + "text"

    @subroutine
    def between(x):
        return innermost(x)

    def outer(x: float) -> float:
        return between(x)

    with pytest.raises(TypeError, match="innermost cannot be compiled") as caught:
        load_kernels([kernel(outer)])
    assert 'return x + "text"' in str(caught.value)
    assert "between" not in str(caught.value)
    assert not any("numba/" in str(entry.path) for entry in caught.traceback)


@pytest.mark.parametrize("built_for", ["avx512", "baseline"])
def test_a_shipped_library_serves_its_own_kernels_and_no_others(tmp_path, monkeypatch, built_for):
    pytest.importorskip("ziglang")

    def scaled(factor):
        def scale(x: float) -> float:
            return floor(x * factor)

        return scale

    monkeypatch.delenv("NUMBA_BOUNDSCHECK", raising=False)
    monkeypatch.setenv("POLHODE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("POLHODE_CPU", built_for)
    write_libraries([scaled(math.pi)], tmp_path / "prebuilt")
    monkeypatch.setattr(loading, "PREBUILT", tmp_path / "prebuilt")
    monkeypatch.setattr(loading, "_libraries", loading._libraries.__wrapped__)
    for target in shipped_targets():
        assert loading.find_prebuilt(symbol_of(scaled(math.pi), target), target.cpu)
    monkeypatch.setenv("POLHODE_CACHE", str(tmp_path / "empty"))
    for cpu in ("avx512", "avx2", "baseline"):
        monkeypatch.setenv("POLHODE_CPU", cpu)
        assert kernel(scaled(math.pi))(10) == 31
    assert not (tmp_path / "empty").exists()
    assert kernel(scaled(math.e))(10) == 27
