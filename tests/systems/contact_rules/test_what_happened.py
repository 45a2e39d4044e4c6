"""What events and hits name, and bodies that sleep or are switched off."""

import numpy as np
import pytest
from pytest import approx

from polhode.ecs import ForceAccumulator, RigidBody, Transform
from polhode.game import load_app
from polhode.geometry import Box, Heightfield, Mesh, Plane, Sphere
from polhode.levels import Level
from polhode.systems import (
    BodySleep,
    BodyWake,
    Character,
    Collider,
    ContactBegin,
    ContactEnd,
    Disabled,
    Joint,
    Material,
    Parent,
    Part,
    cast_ray,
    cast_ray_all,
    cast_rays,
    cast_shape,
    contacts_of,
    totals,
)

NAMES = ("road", "ice", "mud")
DOWN = (0, -1, 0)


def test_hits_events_and_contacts_name_the_triangle_and_its_material(physics):
    app, world = physics()
    rng, field = np.random.default_rng(0), Heightfield(np.zeros((4, 4)), 12)
    line = [[20, 0, 0], [21, 0, 0], [22, 0, 0]]  # a triangle with no area, which shifts the others' numbers
    mesh = Mesh([*field.vertices, *line], [[16, 17, 18], *field.triangles])
    chosen = rng.integers(3, size=len(mesh.triangles))
    ground = Part(mesh, materials=[Material(name) for name in NAMES], triangle_materials=chosen)
    world.spawn(Collider([Part(Box(1), position=(0, -5, 0)), ground]))
    above = mesh.vertices[mesh.triangles[1:]].mean(axis=1) + np.array([0, 0.5, 0])
    expected = [(1, k, NAMES[chosen[k]]) for k in range(1, len(chosen))]

    rays = cast_rays(world, above, DOWN)
    assert list(zip(rays.part, rays.triangle, rays.material, strict=True)) == expected
    for hits in (
        [rays[k] for k in range(len(rays))],
        [cast_ray(world, point, DOWN) for point in above],
        [cast_shape(world, Sphere(0.1), point, DOWN) for point in above],
    ):
        assert [(hit.part, hit.triangle, hit.material) for hit in hits] == expected
    balls = [world.spawn(Transform(p), RigidBody(), Collider(Sphere(0.2), material="rubber")) for p in above]
    heard = {}
    app.on(ContactBegin)(lambda it: heard.update({it.b: it}))
    app.tick(30)
    assert [(heard[b].part_a, heard[b].triangle_a, heard[b].material_a) for b in balls] == expected
    assert {(it.part_b, it.triangle_b, it.material_b) for it in heard.values()} == {(0, -1, "rubber")}
    assert [(c.other_part, c.triangle, c.material) for b in balls for c in contacts_of(b)] == expected


def test_a_level_names_its_materials():
    app = load_app(
        Level("""
materials: {ice: {friction: 0}, belt: {surface_velocity: [1, 0, 0]}}
entities:
  - collider: {shape: heightfield, heights: [[0, 0, 0], [0, 0, 0]], size: 20, friction: 2,
               materials: [ice, belt], triangle_materials: [[0, 1]]}
  - {name: crate, transform: {position: [5, 0.5, 0]}, rigid_body: {}, collider: {shape: box, size: [3, 1, 3]}}
  - {name: hero, transform: {position: [5, 0.92, 5]}, character: {}}
  - transform: {position: [-5, 2, 0]}
    rigid_body: {asleep: true}
    collider: {shape: box, size: 1, material: ice}
  - {transform: {position: [-5, 4, 0]}, rigid_body: {}, collider: {shape: box, size: 1}, disabled: true}
""")
    )
    app.tick(30)
    hits = cast_ray_all(app.world, (-5, 9, 0), DOWN)
    assert [(hit.material, hit.distance) for hit in hits] == [("ice", 6.5), ("ice", 9)]
    assert app.world["crate"][RigidBody].velocity[0] == approx(1, abs=0.01)
    assert app.world["hero"][Transform].position[0] == approx(5.5, abs=0.1)


def test_every_hit_of_a_ray_is_that_of_each_sphere_alone(physics):
    _, world = physics()
    centers = np.random.default_rng(1).uniform((1, -1, -1), (60, 1, 1), (300, 3))
    spheres = [world.spawn(Transform(center), Collider(Sphere(0.7))) for center in centers]
    world.spawn(
        Transform((70, 0, 0), (0, 0, 1, 1)), Collider(Heightfield(np.zeros((3, 3)), 2))
    )  # through a vertex
    chord = 0.49 - (centers[:, 1:] ** 2).sum(axis=1)
    expected = sorted((centers[k, 0] - chord[k] ** 0.5, k) for k in np.flatnonzero(chord > 0))
    *hits, last = cast_ray_all(world, (0, 0, 0), (1, 0, 0))
    assert [hit.entity for hit in hits] == [spheres[k] for _, k in expected] and last.distance == approx(70)
    assert [hit.distance for hit in hits] == approx([distance for distance, _ in expected])
    near = cast_ray_all(world, (0, 0, 0), (1, 0, 0), max_distance=30, exclude=iter([hits[0].entity]))
    assert len(near) == sum(distance <= 30 for distance, _ in expected) - 1


def test_sleep_events_follow_the_flag(physics):
    app, world = physics()
    world.spawn(Collider(Plane()))
    cubes = [world.spawn(Transform((0, 0.5 + k, 0)), RigidBody(), Collider(Box(1))) for k in range(3)]
    sleepers, count = set(), []
    app.on(BodySleep)(lambda it: (sleepers.add(it.entity), count.append(it)))
    app.on(BodyWake)(lambda it: sleepers.remove(it.entity))
    for tick in range(260):
        if tick == 70:
            cubes[0][RigidBody].velocity = (0.2, 0, 0)
        if tick == 150:  # its slot's next body has never slept
            sleepers.remove(cubes[2])
            cubes[2].despawn()
            cubes[2] = world.spawn(Transform((5, 0.6, 0)), RigidBody(), Collider(Box(1)))
        world.settings.sleep = tick < 250
        app.tick()
        assert sleepers == {cube for cube in cubes if cube[RigidBody].asleep}
    assert len(count) == 9 and not sleepers


def test_a_stack_spawned_asleep_stays_in_the_air_and_wakes_as_one(physics):
    app, world = physics()
    cubes = [world.spawn(Transform((0, k, 0)), RigidBody(asleep=True), Collider(Box(1))) for k in range(4)]
    pushed, forced = (world.spawn(Transform((x, 0, 0)), RigidBody(asleep=True)) for x in (5, 7))
    pushed[RigidBody].apply_impulse((1, 0, 0))
    forced[ForceAccumulator].force = (1, 0, 0)
    app.tick(30)
    assert [cube[Transform].position[1] for cube in cubes] == [0, 1, 2, 3]
    assert [each[Transform].position[1] for each in (pushed, forced)] == approx([-9.81 / 8] * 2)
    cubes[0][RigidBody].wake()
    app.tick(30)
    assert [cube[Transform].position[1] for cube in cubes] == approx(np.arange(4) - 9.81 / 8, abs=0.01)
    pushed[RigidBody].asleep = True
    app.tick(5)
    assert pushed[RigidBody].asleep and not pushed[RigidBody].velocity.any()
    with pytest.raises(ValueError, match="asleep has no velocity"):
        RigidBody(asleep=True, velocity=(1, 0, 0))


def test_a_body_that_is_switched_off_loses_only_time(physics):
    paths = []
    for pause in (0, 25):
        app, world = physics()
        bob = world.spawn(Transform((1, 0, 0)), RigidBody(velocity=(0, 0, 2)), Collider(Sphere(0.1)))
        world.spawn(Joint("ball", b=bob, anchor=(0, 0, 0)))
        world.spawn(Parent(bob, (0, 0.2, 0)), Collider(Sphere(0.05)))
        app.tick(20)
        if pause:
            bob.add(Disabled())
            app.tick(pause)
            assert totals(world).energy == 0
            assert cast_ray(world, bob[Transform].position + np.array([0, 1, 0]), DOWN) is None
            bob.remove(Disabled)
        app.tick(20)
        paths.append(bob[Transform].position)
    assert paths[1] == approx(paths[0], abs=1e-3)


def test_what_rests_or_hangs_on_it_falls(physics):
    app, world = physics()
    ledge, ends = world.spawn(Collider(Box((9, 1, 9)))), []
    crate, lamp = (world.spawn(Transform((0, y, 0)), RigidBody(), Collider(Box(1))) for y in (1, -3))
    hero, ghost = (world.spawn(Transform((x, 1.42, 0)), Character()) for x in (3, -3))
    world.spawn(Joint("ball", a=ledge, b=lamp, anchor=(0, -1, 0)))
    app.tick(60)
    app.on(ContactEnd)(ends.append)
    for entity in (ledge, ghost):
        entity.add(Disabled())
    app.tick(30)
    heights = [each[Transform].position[1] for each in (crate, lamp, hero, ghost)]
    assert heights == approx([1 - 9.81 / 8, -3 - 9.81 / 8, 1.41 - 9.81 / 8, 1.41], abs=0.1) and len(ends) == 3
