from typing import Annotated, NamedTuple

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from polhode.kernels import (
    F32,
    I32,
    WIDTH,
    Column,
    Struct,
    Tables,
    allocate,
    formula,
    gather,
    inline,
    kernel,
    lane_numbers,
    local,
    scatter,
    subroutine,
)
from polhode.kernels import elementary_functions as fn
from polhode.kernels.vectors import (
    ZERO,
    Quat,
    Vec,
    Vec32,
    as_array,
    dot,
    inverse,
    matrix,
    quat,
    quaternion,
    rotate,
    tangents,
    turned_diagonal,
    vec,
)


class Row(Struct):
    a: Vec32
    b: F32
    c: Annotated[Column[F32], 4]


class Scratch(Struct):
    count: I32
    points: Annotated[Column[Vec], 4]


class Data(Tables):
    turns: Column[Vec]
    points: Column[Vec]
    narrow: Column[Vec]
    wide: Column[Vec]
    rows: Column[Row]
    total: float


class Placed(NamedTuple):
    rotation: Quat
    point: Vec


@formula
def placed(data, i):
    return Placed(fn.turn(data.turns[i]), data.points[i])


@inline
def moved(pose):
    return rotate(pose.rotation, pose.point)


@kernel
def turn_points(data: Data) -> None:
    for i in range(len(data.points)):
        data.narrow[i] = moved(placed(data, i))
    for start in range(0, len(data.points), WIDTH):
        rows = lane_numbers() + start
        data.wide[rows] = moved(placed(data, rows))


@formula
def reverse_rows(data):
    row = gather(data.rows, 7 - lane_numbers())
    scatter(data.rows, lane_numbers(), a=row.a * 2.0, b=row.b, c=row.c)


@subroutine
def keep_forward(data, scratch, direction):
    scratch.count = 0
    for i in range(len(data.points)):
        if dot(data.points[i], direction) > 0.0 and scratch.count < 4:
            scratch.points[scratch.count] = data.points[i]
            scratch.count += 1


@kernel
def shuffle_and_sum(data: Data, direction: Vec) -> int:
    reverse_rows(data)
    scratch = local(Scratch)
    keep_forward(data, scratch, direction)
    total = ZERO
    for i in range(scratch.count):
        total += scratch.points[i]
    data.total = total[1]
    return scratch.count


def test_floats_arrays_scalars_and_lanes_give_the_same_bits():
    turns, points = np.random.default_rng(0).normal(size=(2, 64, 3)) * 3
    data = Data(turns=turns, points=points, narrow=np.zeros((64, 3)), wide=np.zeros((64, 3)))
    turn_points(data)
    assert np.allclose(data.narrow, Rotation.from_rotvec(turns).apply(points), rtol=0, atol=1e-13)
    assert np.array_equal(data.narrow, data.wide)
    assert np.array_equal(data.narrow, as_array(rotate(fn.turn(vec(turns)), vec(points))))
    assert np.array_equal(data.narrow[5], as_array(rotate(fn.turn(vec(turns[5])), vec(points[5]))))


def test_structs_on_the_stack_and_transposed():
    data = Data(rows=allocate(Row, 8), points=np.array([[1.0, 2, 0], [-1, 5, 0], [3, 4, 0]]))
    words = data.rows.view(np.float32).reshape(8, 8)
    words[:] = np.arange(64).reshape(8, 8)
    expected = words[::-1] * [2, 2, 2, 1, 1, 1, 1, 1]
    assert shuffle_and_sum(data, Vec(1, 0, 0)) == 2
    assert data.total == 6
    assert np.array_equal(words, expected)


def test_tables_refuse_arrays_and_kernels_refuse_tables_of_another_kind():
    with pytest.raises(TypeError, match="contiguous"):
        Data(points=np.zeros((4, 3), np.float32))
    with pytest.raises(AttributeError):
        turn_points(Tables())


@pytest.mark.parametrize(
    ("ours", "numpy", "x"),
    [
        (fn.sin, np.sin, np.linspace(-500, 500, 9999)),
        (fn.cos, np.cos, np.linspace(-500, 500, 9999)),
        (fn.exp, np.exp, np.linspace(-700, 700, 9999)),
        (fn.log, np.log, np.geomspace(1e-300, 1e300, 9999)),
        (lambda a: fn.atan2(np.sin(a), np.cos(a)), lambda a: a, np.linspace(-3.14, 3.14, 9999)),
    ],
)
def test_functions_match_numpy(ours, numpy, x):
    assert np.allclose(ours(x), numpy(x), rtol=2e-15, atol=3e-16)


def test_rotations_match_scipy():
    turns = Rotation.random(200, rng=1)
    q = quat(turns.as_quat())
    assert np.allclose(as_array(matrix(q)), turns.as_matrix())
    assert np.allclose(Rotation.from_quat(as_array(quaternion(matrix(q)))).as_matrix(), turns.as_matrix())
    assert np.allclose(as_array(fn.rotation_vector(q)), turns.as_rotvec())
    tensor = turned_diagonal(matrix(q), Vec(1.0, 2.0, 5.0))
    assert np.allclose(as_array(inverse(tensor)), np.linalg.inv(as_array(tensor)))
    normal = turns.apply((0, 0, 1))
    assert np.allclose(np.cross(*map(as_array, tangents(vec(normal)))), normal)
