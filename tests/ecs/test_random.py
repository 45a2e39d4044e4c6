"""The portable generator."""

import numpy as np
import pytest
from scipy import stats

from polhode.ecs import App, Random, Resource


class Luck(Resource):
    random: Random = Random(3)


def test_it_is_splitmix64():
    random = Random()
    random.state = 1234567  # the outputs of Vigna's splitmix64.c
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [random.integers(2**64 - 1) for _ in expected] == expected


@pytest.mark.parametrize(
    ("name", "arguments"), [("random", ()), ("uniform", (-3, 8)), ("normal", (2, 3)), ("integers", (-4, 9))]
)
def test_an_array_holds_what_single_calls_give(name, arguments):
    one, many = Random(5), Random(5)
    singles = [getattr(one, name)(*arguments) for _ in range(12)]
    assert (
        getattr(many, name)(*arguments, size=(3, 4)).ravel().tolist() == singles and one.state == many.state
    )


def test_each_draw_has_its_distribution():
    random, count = Random(1), 4000
    assert stats.kstest(random.uniform(2, 5, count), stats.uniform(2, 3).cdf).pvalue > 0.01
    assert stats.kstest(random.normal(1, 2, count), stats.norm(1, 2).cdf).pvalue > 0.01
    assert stats.chisquare(np.bincount([random.choice(range(7)) for _ in range(count)])).pvalue > 0.01
    directions = np.array([random.direction() for _ in range(count)])
    assert np.allclose((directions**2).sum(axis=1), 1)
    assert all(stats.kstest(axis, stats.uniform(-1, 2).cdf).pvalue > 0.01 for axis in directions.T)
    orders = [[0, 1, 2] for _ in range(count)]
    for order in orders:
        random.shuffle(order)
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 6 and stats.chisquare(counts).pvalue > 0.01
    assert len(set(random.uniform((0, 0, 0), 1).tolist())) == 3


def test_it_is_state_of_its_own_world():
    app = App()
    luck, saved = app.world.add_resource(Luck()), app.snapshot()
    draw = luck.random.normal()
    assert app.hash() != saved.hash and Luck().random.normal() == draw
    app.restore(saved)
    assert luck.random.normal() == draw
