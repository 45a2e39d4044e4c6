"""A mistake is refused where it is made, and leaves no trace."""

import math

import numpy as np
import pytest

from polhode.ecs import DeadEntityError, ForceAccumulator, RigidBody, Stage, Transform
from polhode.geometry import Box, Plane, Sphere
from polhode.systems import Collider, ContactBegin, ContactEnd, Joint, cast_rays


@pytest.fixture
def scene(physics):
    def make():
        app, world = physics()
        world.spawn(Collider(Plane()))
        for k, name in enumerate(("crate", "lid")):
            world.spawn(Transform((0.1 * k, 0.6 + 1.1 * k, 0)), RigidBody(), Collider(Box(1)), name=name)
        app.tick(5)
        return app

    return make


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        (ForceAccumulator, "force", (math.nan, 0, 0)),
        (RigidBody, "velocity", (math.inf, 0, 0)),
        (RigidBody, "mass", 0),
        (RigidBody, "mass", -1),
        (RigidBody, "inertia", (1, 1, 3)),
        (Transform, "rotation", (0, 0, 0, 0)),
    ],
)
def test_a_bad_value_is_named_and_the_run_goes_on_as_if_it_had_not_been_tried(scene, kind, field, value):
    tried, untouched = scene(), scene()
    with pytest.raises(ValueError, match=rf"'crate'.*{field}"):
        setattr(tried.world["crate"][kind], field, value)
    with pytest.raises(ValueError, match=r"'crate'.*force"):
        tried.world["crate"][ForceAccumulator].apply((0, math.nan, 0), at=(1, 0, 0))
    for app in (tried, untouched):
        app.tick(30)
    assert tried.hash() == untouched.hash()


def test_impossible_shapes_are_refused():
    with pytest.raises(ValueError, match="radius"):
        Sphere(0)
    with pytest.raises(ValueError, match="size"):
        Box((1, -1, 1))


def test_a_nan_in_a_bulk_array_stops_the_tick_before_it_spreads(scene):
    app = scene()

    @app.system(Stage.FORCES)
    def spoil(world):
        world.query(ForceAccumulator)[ForceAccumulator].force += [(0, 0, 0), (0, math.nan, 0)]

    with pytest.raises(ValueError, match="'lid'"):
        app.tick()
    assert np.isfinite(app.world.query(Transform)[Transform].position).all()
    assert np.isfinite(app.world.query(RigidBody)[RigidBody].momentum).all()


def test_despawning_in_its_own_contact_handler_takes_joints_and_contacts_along(scene):
    app, ends = scene(), []
    crate, lid = app.world["crate"], app.world["lid"]
    rope = app.world.spawn(Joint("distance", crate, limits=(0, 9)))
    app.on(ContactEnd)(ends.append)

    @app.on(ContactBegin)
    def shatter(hit):
        if crate in (hit.a, hit.b):
            crate.despawn()
            crate.despawn()

    app.tick(90)
    assert not rope.alive and lid[Transform].position[1] == pytest.approx(0.5, abs=0.01)
    assert ends and all(crate in (end.a, end.b) for end in ends)
    with pytest.raises(DeadEntityError):
        crate[Transform]


def test_two_worlds_share_nothing(scene):
    alone, one, other = scene(), scene(), scene()
    alone.tick(40)
    other.world.settings.gravity = (3, 0, 0)
    for _ in range(40):
        other.world.spawn(RigidBody(), Collider(Sphere(0.2), layer="other"))
        other.tick()
        one.tick()
    assert one.hash() == alone.hash()


def test_an_id_leads_to_its_entity_only_while_it_lives(scene):
    world = scene().world
    lid, (hit, miss) = world["lid"], cast_rays(world, (0, 9, 0), [(0, -1, 0), (0, 1, 0)]).ids
    assert world[hit] == lid and lid in world and lid not in scene().world
    lid.despawn()
    world.spawn(Transform())
    for key in (hit, miss, -1, 2**70, 12345):
        with pytest.raises(KeyError, match="id"):
            world[key]
    assert lid not in world
