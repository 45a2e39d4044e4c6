"""Fast pairs, near misses and sensors."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from polhode.geometry import Box, Hull, Mesh, Sphere
from polhode.systems import Part

KINDS = ("sphere", "capsule", "box", "cylinder", "cone", "hull", "triangle")


def flight(narrow, rng, clearance):
    """Two bodies that pass `clearance` sizes apart in the tick; they overlap if it is negative."""
    size = 10 ** rng.uniform(-2, 1)
    kinds = rng.choice(KINDS), rng.choice(KINDS[:-1])
    a, b = (narrow.Body(narrow.shape(kind, rng, size), (0, 0, 0), Rotation.random(rng=rng)) for kind in kinds)
    b.position = Rotation.random(rng=rng).apply((3 * size, 0, 0))
    distance, normal, _ = narrow.gap(a, b)
    b.position += normal * (clearance * size - distance)
    heading = np.cross(normal, rng.normal(size=3))
    heading /= np.linalg.norm(heading)
    if clearance < 0:
        heading -= normal * rng.uniform(0, 2)
    a.travel = rng.normal(size=3) * size * rng.choice([0, 10])
    b.travel = a.travel + heading * size * 10 ** rng.uniform(1, 2.5)
    time, far = rng.uniform(0.4, 0.9), rng.choice([0, 1e4])
    for body in (a, b):
        body.position += far - body.travel * time
    return size, time, *((a, b) if rng.random() < 0.5 else (b, a))


def test_a_near_miss_gives_no_manifold(narrow):
    rng = np.random.default_rng(0)
    for _ in range(300):
        size, _, a, b = flight(narrow, rng, 10 ** rng.uniform(-3, -1))
        assert not narrow.collide(a, b, margin=0.05 * size)


def test_a_hit_is_reported_for_its_time_and_with_its_normal(narrow):
    rng = np.random.default_rng(1)
    for _ in range(150):
        size, time, a, b = flight(narrow, rng, -0.01)
        impact = brentq(lambda t, a=a, b=b: narrow.gap(a.at(t), b.at(t))[0], 0, time, xtol=1e-9)
        (manifold,) = narrow.collide(a, b, margin=0.01 * size)
        closing = (a.travel - b.travel) @ manifold.normal
        assert closing > 0
        assert manifold.separations.min() == pytest.approx(closing * impact, abs=1e-3 * size)
        assert abs(narrow.separation(a.at(impact), b.at(impact), manifold.normal)) < 1e-3 * size


def test_a_spinning_rod_hits_what_its_tip_will_reach_and_nothing_else(narrow):
    rng = np.random.default_rng(2)
    for _ in range(40):
        angle, sweep = rng.uniform(0.5, 1.5), rng.uniform(1.7, 2.5)
        rod, toward = (
            narrow.Body(Box((2, 0.05, 0.05)), turn=(0, 0, sweep)),
            np.array([np.cos(angle), np.sin(angle), 0]),
        )
        ball = narrow.Body(Sphere(0.05), toward * rng.uniform(0.4, 0.9))
        (manifold,) = narrow.collide(rod, ball)
        impact = brentq(lambda t, a=rod, b=ball: narrow.gap(a.at(t), b)[0], 0, angle / sweep)
        closing = np.cross(rod.turn, manifold.on_a[0]) @ manifold.normal
        assert manifold.separations[0] / closing == pytest.approx(impact, abs=0.02)
        assert manifold.normal @ rod.at(impact).rotation.apply((0, 1, 0)) > 0.99
        assert not narrow.collide(rod, narrow.Body(Sphere(0.05), toward * 1.08))


@pytest.mark.parametrize("clearance", [-0.01, 0.01])
def test_a_sensor_notices_what_flies_through_it_and_not_what_flies_past(narrow, clearance):
    rng = np.random.default_rng(3)
    for _ in range(60):
        _, _, a, b = flight(narrow, rng, clearance)
        inside_at_end = narrow.gap(a.at(1), b.at(1))[0] <= 0
        expected = (clearance < 0) + 4 * inside_at_end
        a.shape = [Part(a.shape, sensor=True)]
        assert narrow.sensed(a, b) == expected
        assert narrow.sensed(b, a) == 2 * expected
        assert not narrow.collide(a, b)


def test_sensors_notice_what_rests_inside_but_not_each_other_or_other_layers(narrow):
    zone = narrow.Body([Part(Box(4), sensor=True, collides_with=["player"])])
    assert narrow.sensed(zone, narrow.Body([Part(Sphere(0.1), layer="player")])) == 0b0101
    assert narrow.sensed(zone, narrow.Body([Part(Sphere(0.1), layer="player", sensor=True)])) == 0
    assert narrow.sensed(zone, narrow.Body(Sphere(0.1))) == 0


def test_a_closed_mesh_senses_its_volume_and_an_open_one_its_surface(narrow):
    rng = np.random.default_rng(4)
    rock = Hull(rng.normal(size=(30, 3)))
    for _ in range(100):
        pose = rng.normal(size=3) * 0.1, Rotation.random(rng=rng)
        zone = narrow.Body([Part(Mesh(rock.vertices, rock.triangles), sensor=True)], *pose)
        ball = narrow.Body(Sphere(0.05), rng.uniform(-1.5, 1.5, 3))
        inside = narrow.gap(narrow.Body(rock, *pose), ball)[0] < 0
        assert (narrow.sensed(zone, ball), narrow.sensed(ball, zone)) == (0b0101 * inside, 0b1010 * inside)
    sheet = Mesh([(1, -1, -1), (1, 1, -1), (1, 0, 1)], [[0, 1, 2]])
    assert narrow.sensed(narrow.Body([Part(sheet, sensor=True)]), narrow.Body(Sphere(0.1))) == 0
