"""Shapes and layers follow what is alive."""

import random

import numpy as np
import pytest

from polhode.ecs import App, InvalidValueError, RigidBody, Stage, Transform
from polhode.ecs.snapshot import arrays_in
from polhode.game import load_snapshot, save_snapshot
from polhode.geometry import Box, Heightfield, Hull, Plane, Sphere
from polhode.systems import Collider, Part, PhysicsPlugin, Wind, cast_ray
from polhode.systems.colliders import shape_table
from polhode.systems.colliders.free_runs import FreeRuns
from polhode.systems.state.simulation import simulation_of


def test_runs_never_overlap_and_all_come_back():
    free, chance, taken = FreeRuns(), random.Random(0), []
    for _ in range(2000):
        if len(taken) < 30:
            count = chance.randrange(20)
            taken.append((free.take(count), count))
        else:
            free.release(*taken.pop(chance.randrange(30)))
        rows = [row for first, count in taken for row in range(first, first + count)]
        assert len(set(rows)) == len(rows) and max(rows, default=-1) < free.end < 700
    for run in taken:
        free.release(*run)
    assert free.end == 0


def streamed(count):
    app, rng, alive, hits = App(PhysicsPlugin()), np.random.default_rng(0), [], []
    world = app.world
    world.spawn(Wind(velocity=(9, 0, 0)))
    for k in range(count):
        x, rock = 8 * (k % 5), Hull(rng.uniform(-0.5, 0.5, (8, 3)))
        for entity in alive.pop(0) if len(alive) == 5 else ():
            entity.despawn()
        parts = [Part(rock), Part(Sphere(rng.uniform(0.1, 0.3)), position=(0.4, 0, 0))]
        ground = Collider(Heightfield(rng.uniform(0, 0.5, (25, 25)), 8), layer=f"chunk {k}")
        body = world.spawn(Transform((x, 0.8, 0)), RigidBody(), Collider(parts))
        alive.append((world.spawn(Transform((x, 0, 0)), ground), body))
        app.tick()
        hits.append(cast_ray(world, (x + 2, 9, 1), (0, -1, 0), layers=f"chunk {k}").distance)
    return app, hits


def test_streaming_keeps_the_tables_small_and_freeing_changes_no_result(monkeypatch):
    app, hits = streamed(60)
    monkeypatch.setattr(shape_table, "_SLACK", 2**40)
    hoarder, expected = streamed(60)
    ours, theirs = (simulation_of(each.world).bodies.shape_table for each in (app, hoarder))
    assert ours.collections > 3 and not theirs.collections and len(ours.points) < len(theirs.points) / 3
    assert app.hash() == hoarder.hash() and hits == expected


def test_the_world_lets_go_of_large_shapes_however_few():
    app = App(PhysicsPlugin())
    for k in range(40):
        app.world.spawn(Collider(Heightfield(np.full((200, 200), k), 8))).despawn()
        app.tick()
    assert len(app.world.storage.shared.table) < 10


def test_the_limit_on_layers_counts_the_living_and_is_met_where_a_layer_is_given():
    app = App(PhysicsPlugin())
    world = app.world
    boxes = [world.spawn(Transform((2 * k, 0, 0)), Collider(Box(1), layer=f"l{k}")) for k in range(63)]
    full = app.snapshot()
    for k in range(100, 200):
        if k % 2:
            boxes[0][Collider].layer = f"l{k}"
        else:
            boxes[0].add(Collider(Box(1), layer=f"l{k}"))
        assert cast_ray(world, (-5, 0, 0), (1, 0, 0), layers=f"l{k}").entity == boxes[0]
        assert cast_ray(world, (-5, 0, 0), (1, 0, 0), layers=f"l{k - 1}") is None
    app.restore(full)
    for refused in (
        lambda: world.spawn(Collider(Box(1), layer="l199")),
        lambda: setattr(boxes[1][Collider], "collides_with", ["l199"]),
    ):
        with pytest.raises(InvalidValueError, match="'l199' is one too many"):
            refused()
    assert app.hash() == full.hash

    @app.system(Stage.GAMEPLAY)
    def swap(world):
        boxes.pop().despawn()
        world.spawn(Collider(Box(1), layer=f"new {world.tick}"))
        with pytest.raises(InvalidValueError, match="'more' is one too many"):
            world.spawn(Collider(Box(1), layer="more"))

    app.tick(3)
    assert len(world) == 63


def test_snapshots_shrink_after_a_crowd_has_gone_and_the_world_goes_on_alike(tmp_path):
    def crowd(world, count):
        places = [(k % 30 * 1.5, 0.5, k // 30 * 1.5) for k in range(count)]
        return [world.spawn(Transform(place), RigidBody(), Collider(Box(1))) for place in places]

    def size():
        return sum(array.nbytes for array in arrays_in(app.snapshot().state))

    app, twin = App(PhysicsPlugin()), App(PhysicsPlugin())
    app.world.spawn(Collider(Plane()))
    boxes = crowd(app.world, 900)
    app.tick(3)
    peak = size()
    for box in boxes[:3] + boxes[6:]:
        box.despawn()
    app.tick(64)
    assert size() < peak / 20
    save_snapshot(app, tmp_path / "saved")
    load_snapshot(twin, tmp_path / "saved")
    for each in (app, twin):
        each.world.query(RigidBody)[Transform].position -= (0, 0, 5)
        crowd(each.world, 300)
        each.tick(20)
    heights = app.world.query(RigidBody)[Transform].position[:, 1]
    assert app.hash() == twin.hash() and np.allclose(heights, 0.5, atol=0.01)
