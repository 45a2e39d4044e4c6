"""The public quaternion functions, against SciPy."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from polhode.geometry import quaternions as q

RANDOM = np.random.default_rng(0)
A, B = (Rotation.from_quat(RANDOM.normal(size=(50, 4))) for _ in range(2))
U, V = RANDOM.normal(size=(2, 50, 3))
ANGLES = RANDOM.uniform(-20, 20, 50)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def assert_same_turn(found, expected):
    assert np.linalg.norm(found, axis=-1) == pytest.approx(1, abs=1e-14)
    assert np.max((Rotation.from_quat(found) * expected.inv()).magnitude()) < 1e-13


def test_they_match_scipy():
    assert_same_turn(q.from_axis_angle(U, ANGLES), Rotation.from_rotvec(unit(U) * ANGLES[:, None]))
    assert_same_turn(q.from_euler(U * 3), Rotation.from_euler("xyz", U * 3))
    assert_same_turn(q.multiply(A.as_quat(), B.as_quat()), A * B)
    assert_same_turn(q.inverse(A.as_quat()), A.inv())
    assert q.rotate(A.as_quat() * 7, U) == pytest.approx(A.apply(U), abs=1e-13)
    assert q.to_rotation_vector(A.as_quat()) == pytest.approx(A.as_rotvec(), abs=1e-13)
    fractions = np.linspace(0, 1, 9)
    for i in range(10):
        path = Slerp([0, 1], Rotation.concatenate([A[i], B[i]]))
        assert_same_turn(q.slerp(A[i].as_quat(), B[i].as_quat(), fractions), path(fractions))


@pytest.mark.parametrize("ends", [V, U, -U, -U + 1e-8 * V, -U + 1e-12 * V, 1e-200 * V])
def test_between_takes_the_shortest_way_even_to_the_opposite(ends):
    turn, aims = Rotation.from_quat(q.between(U, ends)), unit(ends / abs(ends).max())
    assert turn.apply(unit(U)) == pytest.approx(aims, abs=1e-10)
    angles = np.arctan2(np.linalg.norm(np.cross(U, aims), axis=1), (U * aims).sum(axis=1))
    assert turn.magnitude() == pytest.approx(angles, abs=1e-10)


def test_facing_keeps_the_horizon_level_and_can_look_straight_up():
    directions = np.vstack([U, [(0, 1, 0), (0, -2, 0)]])
    turn = Rotation.from_quat(q.facing(directions))
    assert turn.apply((0, 0, -1)) == pytest.approx(unit(directions), abs=1e-14)
    assert turn.apply((1, 0, 0))[:, 1] == pytest.approx(0, abs=1e-14)
    assert (turn.apply((0, 1, 0))[:-2, 1] > 0).all()
    assert q.facing((0, 0, -5)).tolist() == [0, 0, 0, 1]


def test_one_value_gives_the_bits_of_many_and_none_gives_none():
    for function, *arguments in [
        (q.from_axis_angle, U, ANGLES),
        (q.between, U, V),
        (q.facing, U, V),
        (q.slerp, A.as_quat(), B.as_quat(), ANGLES),
    ]:
        assert function(*(a[7].tolist() for a in arguments)).tolist() == function(*arguments)[7].tolist()
        assert function(*(a[:0] for a in arguments)).shape == (0, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: q.from_axis_angle((0, 0, 0), 1), "axis must not be zero"),
        (lambda: q.from_axis_angle((0, 1, 0), np.nan), "angle must be finite"),
        (lambda: q.rotate((0, 0, 1), (1, 0, 0)), "rotation must be a quaternion"),
        (lambda: q.inverse((0, 0, 0, 0)), "rotation must not be zero"),
        (lambda: q.facing("north"), "direction must be"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
