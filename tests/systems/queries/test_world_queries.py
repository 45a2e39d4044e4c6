import numpy as np
import pytest

from polhode.ecs import App, RigidBody, Stage, Transform
from polhode.geometry import Box, Capsule, Mesh, Plane, Sphere
from polhode.levels import Level
from polhode.systems import (
    Collider,
    Part,
    PhysicsPlugin,
    cast_ray,
    cast_rays,
    cast_shape,
    closest_point,
    deep_overlaps,
    explode,
    overlapping,
)

ABOVE, DOWN = (0, 10, 0), (0, -1, 0)


@pytest.fixture
def app():
    return App(PhysicsPlugin())


def test_a_ray_sees_the_present(app):
    def height():
        hit = cast_ray(app.world, ABOVE, DOWN)
        return hit and hit.point[1]

    assert height() is None
    ball = app.world.spawn(RigidBody(), Collider(Sphere(1)))
    assert height() == 1
    saved = app.snapshot()
    ball[Transform].position = (0, 3, 0)
    assert height() == 4
    ball[Collider].shape = Sphere(2)
    assert height() == 5
    app.tick(30)
    assert height() == pytest.approx(5 - 9.81 / 8)
    ball.despawn()
    assert height() is None
    app.restore(saved)
    assert height() == 1 and cast_ray(app.world, ABOVE, DOWN).entity == ball


def test_a_system_sees_the_poses_of_its_stage(app):
    ball, errors = app.world.spawn(RigidBody(), Collider(Sphere(1))), []
    for stage in (Stage.GAMEPLAY, Stage.FORCES, Stage.EVENTS):
        app.add_system(
            stage, lambda w: errors.append(closest_point(w, ABOVE).point - ball[Transform].position)
        )
    app.tick(5)
    assert len(errors) == 15 and np.allclose(errors, (0, 1, 0))


def test_queries_follow_a_changing_crowd_and_leave_its_hash_alone():
    hashes = []
    for asking in (True, False):
        app, rng, balls = App(PhysicsPlugin()), np.random.default_rng(0), []
        for _ in range(12):
            for position, velocity in rng.normal(size=(int(rng.choice([2, 70])), 2, 3)) * 6:
                balls.append(
                    app.world.spawn(Transform(position), RigidBody(velocity=velocity), Collider(Sphere(0.3)))
                )
            balls.pop(rng.integers(len(balls))).despawn()
            center = balls[-1][Transform].position + 0.5
            for _ in range(2):
                if asking:
                    gaps = {b: np.linalg.norm(b[Transform].position - center) - 0.3 for b in balls}
                    assert set(overlapping(app.world, Sphere(5), center)) == {b for b in gaps if gaps[b] < 5}
                    assert closest_point(app.world, center).entity == min(gaps, key=gaps.get)
                app.tick()
        hashes.append(app.hash())
    assert hashes[0] == hashes[1]


def test_filters(app):
    world = app.world
    floor = world.spawn(Collider(Plane(), layer="ground"))
    crate = world.spawn(Transform((0, 2, 0)), Collider(Box(1)))
    zone = world.spawn(Transform((0, 4, 0)), Collider(Box(1), sensor=True))
    for first in (
        lambda **only: cast_ray(world, ABOVE, DOWN, **only),
        lambda **only: cast_rays(world, [ABOVE], DOWN, **only)[0],
        lambda **only: cast_shape(world, Sphere(0.1), ABOVE, DOWN, **only),
        lambda **only: closest_point(world, ABOVE, **only),
    ):
        assert first(exclude=crate).entity == floor
        assert first().entity == crate
        assert first(sensors=True).entity == zone
        assert first(layers="ground").entity == floor
        assert first(layers=["unheard of"]) is None
        assert first(exclude=(e for e in (floor, crate))) is None
        assert first(max_distance=7) is None
    assert overlapping(world, Capsule(1, 9), (0, 1, 0), sensors=True) == [floor, crate, zone]
    crate.despawn()
    heir = world.spawn(Transform((0, 2, 0)), Collider(Box(1)))
    assert cast_ray(world, ABOVE, DOWN, exclude=crate).entity == heir


def test_ties_go_to_the_lowest_slot_whatever_the_tree(app):
    boxes = [app.world.spawn(Transform((50 * i + 5, 0, 0)), Collider(Box(1))) for i in range(40)]
    for box in reversed(boxes):
        box[Transform].position = (0, 0, 0)
        assert cast_ray(app.world, ABOVE, DOWN).entity == box
        assert cast_shape(app.world, Box(1), ABOVE, DOWN).entity == box
        assert closest_point(app.world, ABOVE).entity == box


def test_a_ray_from_inside_a_decomposed_mesh_does_not_hit_its_cuts(app):
    outline = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
    sides = [t for i in range(6) for j in [(i + 1) % 6] for t in ((i, j, j + 6), (i, j + 6, i + 6))]
    ends = [t for i in range(1, 5) for t in ((0, i + 1, i), (6, i + 6, i + 7))]
    mesh = Mesh([(x, y, z) for z in (0, 1) for x, y in outline], sides + ends)
    body = app.world.spawn(RigidBody(), Collider(mesh))
    assert len(body[Collider].shape.pieces) > 1
    rays = [(1.9, 0.5, 0.5), (0.5, 1.9, 0.5), (1.5, 5, 0.5)], [(-1, 0, 0), DOWN, DOWN]
    assert np.allclose(cast_rays(app.world, *rays).distance, (np.inf, np.inf, 4), atol=0.05)


def test_a_cast_that_starts_touching_is_stopped_only_going_in(app):
    app.world.spawn(Collider(Box((9, 1, 9))))
    for height in (1.0, 0.9):
        assert cast_shape(app.world, Sphere(0.5), (0, height, 0), (1, -1, 0)).distance == 0
        assert cast_shape(app.world, Sphere(0.5), (0, height, 0), (1, 0, 0)) is None
        assert cast_shape(app.world, Sphere(0.5), (0, height, 0), (0, 1, 0)) is None


def test_many_rays_broadcast(app):
    assert not cast_rays(app.world, ABOVE, [DOWN]).hit.any()
    floor = app.world.spawn(Collider(Plane()))
    hits = cast_rays(app.world, ABOVE, [(0, -7, 0), (0, 1, 0), DOWN], max_distance=[10, 10, 9])
    assert hits.distance.tolist() == [10, np.inf, np.inf] and np.isnan(hits.point[1:]).all()
    assert [hit and hit.entity for hit in hits] == [floor, None, None]
    assert len(cast_rays(app.world, np.zeros((0, 3)), DOWN)) == 0


def test_an_explosion_falls_off_with_distance_and_spins_what_it_hits_off_centre(app):
    def body(position, mass, shape=None):
        return app.world.spawn(Transform(position), RigidBody(mass=mass), Collider(shape or Sphere(1)))

    near, heavy, far = body((3, 0, 0), 2), body((0, 0, -6), 10), body((0, 12, 0), 1)
    rod, holder = body((-5.5, 2, 0), 12, Box((1, 6, 1))), body((0, -0.5, 0), 1)
    app.world.spawn(Transform((0, 3, 0)), Collider(Box(1)))
    assert explode(app.world, (0, 0, 0), radius=10, impulse=100) == [near, heavy, rod, holder]
    velocities = [e[RigidBody].velocity for e in (near, heavy, far, holder)]
    assert np.allclose(velocities, [(40, 0, 0), (0, 0, -5), (0, 0, 0), (0, -100, 0)])
    assert np.allclose(rod[RigidBody].angular_momentum, (0, 0, -100))
    explode(app.world, (0, 0, 0), radius=10, speed=-10)
    assert np.allclose(heavy[RigidBody].velocity, 0)


def test_deep_overlaps_are_those_that_would_be_thrown_apart(app):
    def crate(x, y, *components, **options):
        return app.world.spawn(Transform((x, y, 0)), Collider([Part(Box(1))], **options), *components)

    floor = app.world.spawn(Collider(Plane()))
    sunk, one, other = crate(0, 0, RigidBody()), crate(3, 5, RigidBody()), crate(3.2, 5, RigidBody())
    crate(6, 0.45, RigidBody())
    crate(9, 0)
    crate(12, 0, RigidBody(), sensor=True)
    crate(15, 0, RigidBody(), collides_with=[])
    assert deep_overlaps(app.world) == [(floor, sunk, pytest.approx(0.5)), (one, other, pytest.approx(0.8))]


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda w: cast_ray(w, (0, np.nan, 0), DOWN), "origin must be 3 finite"),
        (lambda w: cast_ray(w, ABOVE, (0, 0, 0)), "direction must not be zero"),
        (lambda w: cast_ray(w, ABOVE, "down"), "direction must be 3 finite"),
        (lambda w: cast_ray(w, ABOVE, DOWN, max_distance=np.nan), "max_distance"),
        (lambda w: cast_ray(w, ABOVE, DOWN, layers=3), "layers"),
        (lambda w: cast_ray(w, ABOVE, DOWN, exclude="hero"), "exclude"),
        (lambda w: cast_rays(w, [ABOVE] * 2, [DOWN] * 3), "different numbers"),
        (lambda w: cast_rays(w, ABOVE, [DOWN, (0, 0, 0)]), "must not be zero"),
        (lambda w: cast_shape(w, Plane(), ABOVE, DOWN), "shape must be"),
        (lambda w: overlapping(w, Box(1), ABOVE, rotation=(0, 0, 0, 0)), "rotation"),
        (lambda w: explode(w, ABOVE, radius=1), "either impulse or speed"),
        (lambda w: explode(w, ABOVE, radius=0, speed=1), "radius"),
    ],
)
def test_bad_arguments_are_refused(app, ask, cause):
    with pytest.raises(ValueError, match=cause):
        ask(app.world)


def test_a_level_warns_once_of_each_heap_of_bodies():
    level = Level(
        """
entities:
  - collider: {shape: plane}
  - {name: sunk, rigid_body: {}, collider: {shape: sphere, radius: 1}}
  - name: heap
    transform: {position: [5, 5, 0]}
    rigid_body: {}
    collider: {shape: sphere, radius: 1}
    repeat: {count: [300, 1, 1], step: [0.001, 0, 0]}
"""
    )
    sunk, heap = level.check(App(PhysicsPlugin()))
    assert sunk.warning and sunk.line == 4
    assert "'sunk' starts 1 m inside" in sunk.message
    assert heap.line == 6 and "'heap_1' starts 2 m inside 'heap_0'" in heap.message
