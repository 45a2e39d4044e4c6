"""A handle names one entity for ever, whatever is restored."""

import random

import pytest

from polhode.ecs import App, Component, DeadEntityError, Entity, Resource, Stage
from polhode.game import Rewind, load_snapshot, save_snapshot


class Serial(Component):
    number: int = 0


class Aim(Component):
    at: Entity


class Memory(Resource):
    of: list = []  # noqa: RUF012 - each instance gets a copy


@pytest.mark.parametrize("seed", range(10))
def test_on_any_tree_of_histories_a_handle_is_alive_just_when_its_own_entity_is(seed):
    app, chance, handles = App(), random.Random(seed), []
    world, snapshots = app.world, [app.snapshot()]
    for _ in range(150):
        roll = chance.random()
        if roll < 0.4 or not handles:
            handles.append(world.spawn(Serial(len(handles))))
        elif roll < 0.7:
            chance.choice(handles[-8:]).despawn()
        elif roll < 0.85:
            snapshots.append(app.snapshot())
        else:
            app.restore(chance.choice(snapshots))
        living = {entity[Serial].number: entity for entity in world}
        assert {number for number, each in enumerate(handles) if each.alive} == living.keys()
        assert all(handles[number] == entity for number, entity in living.items())
    assert len(set(handles)) == len(handles) > len({each.id for each in handles})


def test_nothing_that_was_got_before_a_restore_reaches_the_heir_of_its_id():
    app = App()
    world, empty = app.world, app.snapshot()
    bullet = world.spawn(Serial(1), name="bullet")
    view, query = bullet[Serial], world.query(Serial)
    first = app.hash()
    app.restore(empty)
    world.spawn(Serial(1), name="bullet")
    assert app.hash() == first
    app.restore(empty)
    boss = world.spawn(Serial(2), name="boss")
    assert boss.id == bullet.id and boss != bullet and bullet not in world
    for use in (lambda: view.number, lambda: query[Serial].number, lambda: next(iter(query))[Serial]):
        with pytest.raises(DeadEntityError):
            use()
    assert not world.spawn(Aim(bullet))[Aim].at.alive
    memory = world.add_resource(Memory([bullet, boss]))
    app.add_system(Stage.GAMEPLAY, lambda _: bullet.despawn())
    app.tick()
    app.restore(app.snapshot())
    assert [each.alive for each in memory.of] == [False, True] and boss.alive


def test_handles_outlive_a_rewind_into_ticks_that_are_simulated_again():
    app, handles = App(), {}
    for _ in range(2000):
        app.world.spawn(Serial())

    @app.system(Stage.GAMEPLAY)
    def fire(world):
        world.query(Serial)[Serial].number += 1
        handles.setdefault(world.tick, world.spawn())

    rewind = Rewind(app, megabytes=2)
    app.tick(100)
    assert len(rewind._history.ticks) < 50 and rewind.rewind(83) == 83
    assert [tick for tick, each in handles.items() if each.alive] == list(range(17))
    app.tick(30)
    assert [tick for tick, each in handles.items() if each.alive] == list(range(17))


def test_a_file_revives_the_entities_that_it_holds_and_no_others(tmp_path):
    app, other = App(), App()
    hero, empty = app.world.spawn(), app.snapshot()
    boss = app.world.spawn()
    save_snapshot(app, tmp_path / "saved")
    app.restore(empty)
    bullet = app.world.spawn()
    hero.despawn()
    debris = app.world.spawn()
    load_snapshot(app, tmp_path / "saved")
    assert [each.alive for each in (hero, boss, bullet, debris)] == [True, True, False, False]
    twin, stranger = other.world.spawn(), other.world.spawn(name="stranger")
    load_snapshot(other, tmp_path / "saved")
    assert twin.alive and not stranger.alive
