"""Entities, their handles, and the components that they are given and lose."""

from typing import ClassVar

import numpy as np
import pytest

from polhode.ecs import Component, DeadEntityError, Entity, InvalidValueError, RigidBody, Transform, World


class Fuel(Component):
    litres: float = 10.0


class Engine(Component):
    requires: ClassVar = (Fuel,)
    power: float = 1.0


class Trailer(Component):
    towed_by: Entity


class Caravan(Component):
    requires: ClassVar = (Trailer,)


def test_an_old_handle_raises_even_after_its_slot_is_reused_a_thousand_times():
    world = World()
    old = world.spawn(Fuel(1), name="old")
    view, array = old[Fuel], world.query(Fuel)[Fuel]
    old.despawn()
    ids = {old.id}
    for _ in range(1000):
        passing = world.spawn(Fuel(2))
        ids.add(passing.id)
        passing.despawn()
    heir = world.spawn(Fuel(3))
    assert len(ids) == 1001 and not old.alive and heir != old
    for use in (
        lambda: old[Fuel],
        lambda: old.get(Fuel),
        lambda: Fuel in old,
        lambda: old.add(Fuel()),
        lambda: old.remove(Fuel),
        lambda: view.litres,
        lambda: setattr(view, "litres", 0.0),
    ):
        with pytest.raises(DeadEntityError, match="'old' has been despawned"):
            use()
    with pytest.raises(DeadEntityError, match="query again"):
        array.litres = 0.0
    old.despawn()
    assert heir[Fuel].litres == 3


def test_names_are_unique_text_and_come_free_again():
    world = World()
    first = world.spawn(name="007")
    assert world["007"] == first and "007" in world and {first: 1}[world["007"]] == 1
    for name in ("007", 7, ["a"]):
        with pytest.raises(InvalidValueError, match=r"is taken|is not text"):
            world.spawn(name=name)
    first.despawn()
    assert first.name == "007" and len(world) == 0
    with pytest.raises(KeyError, match="no entity is named '007'"):
        world["007"]
    assert world.spawn(name="007") != first


def test_a_component_brings_what_it_requires_and_holds_on_to_it():
    world = World()
    car, full = world.spawn(Engine()), world.spawn(Fuel(60))
    full.add(Engine())
    assert (car[Fuel].litres, full[Fuel].litres) == (10, 60)
    with pytest.raises(InvalidValueError, match="Fuel: is needed by its Engine"):
        car.remove(Fuel)
    car.remove(Fuel, Engine, Fuel)
    assert car.get(Fuel) is None and len(world.query(Fuel)) == 1
    with pytest.raises(TypeError, match="its Caravan needs a Trailer too"):
        world.spawn(Caravan())


def test_adding_again_replaces_every_field():
    entity = World().spawn(Transform((1, 2, 3), (0, 1, 0, 0)))
    entity.add(Transform((4, 5, 6)))
    assert entity[Transform].rotation.tolist() == [0, 0, 0, 1]


def test_spawning_copies_and_checks_a_value_that_was_edited_in_place():
    world, template = World(), Transform((1, 0, 0))
    first = world.spawn(template)
    template.position[0] = 2
    twin = world.spawn(first[Transform])
    first[Transform].position = (3, 0, 0)
    assert twin[Transform].position[0] == 1 and world.spawn(template)[Transform].position[0] == 2
    template.position[0] = np.nan
    with pytest.raises(InvalidValueError, match=r"Transform\.position"):
        world.spawn(template)


@pytest.mark.parametrize(
    ("components", "error"),
    [((Fuel,), TypeError), (("fuel",), TypeError), ((Fuel(), Fuel()), InvalidValueError)],
)
def test_a_refused_spawn_uses_up_nothing(components, error):
    world = World()
    with pytest.raises(error, match="entity 'car'"):
        world.spawn(Engine(), *components, name="car")
    assert world.spawn(name="car").id == World().spawn().id


def test_handles_and_views_outlive_the_growth_of_the_columns():
    world = World()
    first = world.spawn(Fuel(1), RigidBody(velocity=(1, 2, 3)))
    view, body = first[Fuel], world.query(RigidBody)[RigidBody]
    for _ in range(500):
        world.spawn(Fuel())
    view.litres += 1
    assert first[Fuel].litres == 2 and body.velocity.tolist() == [[1, 2, 3]]


def test_a_reference_survives_its_target_and_cannot_cross_worlds():
    world, elsewhere = World(), World()
    car = world.spawn(name="car")
    trailer = world.spawn(Trailer(car))
    stranger = elsewhere.spawn()
    assert stranger.id == car.id and stranger != car
    with pytest.raises(InvalidValueError, match="belongs to another world"):
        trailer[Trailer].towed_by = stranger
    car.despawn()
    world.spawn()
    assert trailer[Trailer].towed_by == car and not trailer[Trailer].towed_by.alive
