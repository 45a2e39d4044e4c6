"""Stages, systems, plugins, resources, and changes that wait for the end of a stage."""

from typing import ClassVar

import numpy as np
import pytest

from polhode.ecs import App, Component, InvalidValueError, Plugin, Resource, Settings, Stage, Transform


class Seed(Component):
    age: int = 0


class Sprout(Component):
    requires: ClassVar = (Seed,)


class Ledger(Resource):
    total: int = 0
    entries: list = []  # noqa: RUF012 - each instance gets a copy
    extras: dict | None = None


def noting(log, name):
    def system(world):
        log.append(name)

    system.__name__ = name
    return system


def once(app, stage, action):
    app.add_system(stage, lambda world: action(world) if world.tick == 0 else None)


def test_stages_run_in_order_and_render_only_in_a_frame():
    app, log = App(), []
    for stage in reversed(Stage):
        app.add_system(stage, noting(log, stage.name))
    app.tick()
    in_a_tick = [stage.name for stage in Stage][:-1]
    assert log == in_a_tick
    app.advance(2 / 60)
    assert log == [*in_a_tick * 3, "RENDER"]


def test_systems_are_placed_replaced_and_removed_by_function_or_name():
    app, log = App(), []
    a, b, c, d, e, f = (noting(log, name) for name in "abcdef")
    app.add_system(Stage.GAMEPLAY, e, last=True)
    app.add_system(Stage.GAMEPLAY, b)
    app.add_system(Stage.GAMEPLAY, d)
    app.add_system(Stage.GAMEPLAY, a, before=b)
    assert app.system(Stage.GAMEPLAY, after="b")(c) is c
    app.tick()
    app.replace_system("e", f)
    app.remove_system(b)
    app.add_system(Stage.GAMEPLAY, e)
    app.tick()
    assert "".join(log) == "abcde" + "acdef" and app.systems(Stage.GAMEPLAY) == list("acdee")


def test_mistakes_in_adding_a_system_are_refused_at_once():
    app, system = App(), noting([], "mine")
    app.add_system(Stage.INPUT, system)
    for mistake, error, message in [
        (lambda: app.add_system(Stage.GAMEPLAY, print, after=system), ValueError, "'mine' is not in"),
        (lambda: app.add_system(Stage.INPUT, print, before=system, after=system), ValueError, "not both"),
        (lambda: app.remove_system("mien"), KeyError, "there are: mine"),
        (lambda: app.replace_system(system, "print"), TypeError, "a function of the world"),
        (lambda: app.add_system(Stage.INPUT, print, when=Ledger), TypeError, "subclasses of Component"),
        (lambda: app.add_plugin(Plugin), TypeError, "not an instance"),
        (lambda: app.on(Seed), TypeError, "not a subclass of Event"),
        (lambda: App(threads=0), ValueError, "threads must be"),
    ]:
        with pytest.raises(error, match=message):
            mistake()
    assert app.systems(Stage.INPUT) == ["mine"]


def test_when_follows_the_components_from_the_next_stage_on_and_through_a_restore():
    app, ticks = App(), []
    empty = app.snapshot()
    app.add_system(Stage.FORCES, lambda world: ticks.append(world.tick), when=(Sprout, Seed))
    app.add_system(Stage.INPUT, lambda world: world.spawn(Seed(), name="it") if world.tick == 2 else None)
    app.add_system(Stage.INPUT, lambda world: world["it"].despawn() if world.tick == 4 else None)
    app.tick(3)
    app.restore(empty)
    app.tick(6)
    assert ticks == [2, 2, 3]


def test_a_plugin_is_built_once_however_many_ask_for_it():
    class Counting(Plugin):
        def build(self, app):
            app.world.add_resource(Ledger())
            app.add_system(Stage.GAMEPLAY, lambda world: world.resource(Ledger).entries.append(world.tick))

    class Needy(Plugin):
        def build(self, app):
            app.add_plugin(Counting())

    one, other = App(Needy(), Counting()), App(Counting())
    one.tick(2)
    assert one.world.resource(Ledger).entries == [0, 1] and other.world.resource(Ledger).entries == []


def test_structural_changes_wait_for_the_stage_to_end_but_writes_do_not():
    app, seen = App(), []
    old, bare, template = app.world.spawn(Seed(1)), app.world.spawn(), Transform()

    def change(world):
        old.despawn()
        old[Seed].age = 2
        bare.add(Seed(3))
        for x in (4, 5):
            template.position[0] = x
            new = world.spawn(template)
            new.add(Seed(x))
        with pytest.raises(KeyError, match="arrives at its end"):
            new[Transform]

    once(app, Stage.INPUT, change)
    for stage in (Stage.INPUT, Stage.GAMEPLAY):
        once(app, stage, lambda world: seen.append(world.query(Seed)[Seed].age.tolist()))
    app.tick()
    assert seen == [[2], [3, 4, 5]]
    assert app.world.query(Transform)[Transform].position[:, 0].tolist() == [4, 5]


def test_a_name_can_be_handed_on_within_a_stage():
    app = App()
    first = app.world.spawn(Seed(1), name="hero")

    def respawn(world):
        for age in (2, 3):
            world["hero"].despawn()
            world.spawn(Seed(age), name="hero")
        with pytest.raises(InvalidValueError, match="is taken"):
            world.spawn(name="hero")

    once(app, Stage.GAMEPLAY, respawn)
    app.tick()
    assert app.world["hero"][Seed].age == 3 and len(app.world) == 1 and not first.alive


def test_waiting_changes_cannot_leave_a_component_without_what_it_requires():
    app = App()
    a, b = app.world.spawn(Seed(7)), app.world.spawn(Seed(7), name="b")
    once(app, Stage.INPUT, lambda _: (a.remove(Seed), a.add(Sprout()), b.add(Sprout()), b.remove(Seed)))
    once(app, Stage.INPUT, lambda world: world.spawn(Seed(9)))
    with pytest.raises(InvalidValueError, match="entity 'b': Seed: is needed by its Sprout"):
        app.tick()
    assert app.world.query(Seed)[Seed].age.tolist() == [0, 7, 9] and len(app.world.query(Sprout)) == 2


@pytest.mark.parametrize("action", ["tick", "snapshot", "advance", "restore"])
def test_a_system_cannot_run_or_rewind_its_own_app_and_its_failure_leaves_the_app_usable(action):
    app = App()
    arguments = {"advance": [0.0], "restore": [app.snapshot()]}.get(action, [])

    def meddle(world):
        world.spawn(Seed())
        getattr(app, action)(*arguments)

    app.add_system(Stage.GAMEPLAY, meddle)
    with pytest.raises(RuntimeError, match="from inside a system"):
        app.tick()
    app.remove_system(meddle)
    app.world.spawn(Seed())
    app.tick()
    assert len(app.world.query(Seed)) == 2 and app.world.tick == 2


def test_a_resource_is_restored_whole_and_shares_nothing_with_its_snapshot():
    app = App()
    world, bare = app.world, app.snapshot()
    extras = {2: np.arange(3), "who": world.spawn(name="it"), (1, 2): np.random.default_rng(5)}
    ledger = world.add_resource(Ledger(1, [[1.5]], extras))
    saved = app.snapshot()
    draw = extras[1, 2].random()
    assert app.hash() != saved.hash
    for _ in range(2):
        ledger.entries[0].append(2)
        ledger.extras[2] += 1
        app.restore(saved)
        assert ledger.entries == [[1.5]] and ledger.extras[2].tolist() == [0, 1, 2]
        assert ledger.extras["who"] == world["it"] and ledger.extras[1, 2].random() == draw
    ledger.entries.append({1})
    with pytest.raises(TypeError, match=r"Ledger\.entries holds a set"):
        app.snapshot()
    app.restore(bare)
    with pytest.raises(KeyError, match="has no Ledger"):
        world.resource(Ledger)


def test_new_settings_take_the_place_of_the_old():
    app = App()
    app.world.add_resource(Settings(tick_rate=10))
    app.tick(5)
    assert app.world.time == 0.5 and app.world.resource(Settings) is app.world.settings


def test_a_profile_names_each_system_that_ran_within_it():
    app = App()
    app.add_system(Stage.INPUT, noting([], "busy"))
    app.add_system(Stage.INPUT, noting([], "idle"), when=Seed)
    with app.profile() as seconds:
        app.tick()
    taken = dict(seconds)
    app.tick()
    assert set(seconds) == {"busy", "publish_events"} and seconds == taken
