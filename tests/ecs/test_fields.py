"""A user's own components: each kind of field, for one entity and in bulk."""

import pickle
from typing import Literal

import numpy as np
import pytest

from polhode.ecs import (
    App,
    Component,
    Entity,
    InvalidValueError,
    Quaternion,
    RigidBody,
    Transform,
    Vec3,
    World,
    field,
)


class Creature(Component):
    health: float = field(1.0, at_least=0, at_most=100)
    size: float = field(1.0, above=0)
    legs: int = 4
    tame: bool = False
    mood: Literal["calm", "angry"] = "calm"
    call: str = ""
    home: Vec3 = (0, 0, 0)
    gaze: Quaternion = (0, 0, 0, 1)
    goal: Vec3 | None = None
    hunger: float | None = None
    prey: Entity | None = None
    route: tuple[Vec3, ...] = ()


class Span(Component):
    low: float
    high: float

    def validate(self):
        if self.low > self.high:
            raise ValueError("low is above high")


GOOD = {
    "health": 100.0,
    "size": 5e-324,
    "legs": -(2**63),
    "tame": True,
    "mood": "angry",
    "call": "мяу",
    "home": [1.0, -2.0, 3.0],
    "gaze": [0.0, 0.6, 0.0, 0.8],
    "goal": [4.0, 5.0, 6.0],
    "hunger": 0.5,
    "route": ((0.0, 1.0, 2.0), (3.0, 4.0, 5.0)),
}
BAD = {
    "health": [np.nan, np.inf, -1e-9, 100.001, "1", True, None],
    "size": [0, -1.0, np.inf, np.float32("inf")],
    "legs": [1.5, True, 2**63, 2**70],
    "tame": [1, "yes"],
    "mood": ["sad", 0],
    "call": [3, None, b"x"],
    "home": [(1, 2), (1, 2, np.nan), "abc", [(1, 2), 3, 4]],
    "gaze": [(0, 0, 0, 0), (0, 0, 1), 1, (1e200, 0, 0, 0)],
    "prey": [1, "mouse"],
    "route": [((1, 2),), "abc"],
}


def plain(value):
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


@pytest.fixture
def app():
    app = App()
    for name in ("cat", "gap", "dog", "hen"):
        app.world.spawn(*[] if name == "gap" else [Creature()], name=name)
    return app


@pytest.mark.parametrize(("name", "value"), GOOD.items())
def test_a_value_comes_back_as_it_went_in_by_every_way(app, name, value):
    world, before = app.world, app.snapshot()
    assert plain(getattr(world.spawn(Creature(**{name: value}))[Creature], name)) == value
    setattr(world["dog"][Creature], name, value)
    assert plain(getattr(world.query(Creature)[Creature], name)[1]) == value
    assert plain(getattr(world["cat"][Creature], name)) != value
    setattr(world.query(Creature)[Creature], name, value)
    assert all(plain(getattr(entity[Creature], name)) == value for entity in world.query(Creature))
    after = app.snapshot()
    app.restore(before)
    assert plain(getattr(world["hen"][Creature], name)) != value
    app.restore(after)
    assert plain(getattr(world["hen"][Creature], name)) == value


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(("name", "value"), [(name, one) for name, values in BAD.items() for one in values])
def test_a_bad_value_is_refused_by_name_and_changes_nothing(app, name, value):
    before = app.hash()
    with pytest.raises(InvalidValueError, match=rf"^Creature\.{name}: must"):
        Creature(**{name: value})
    with pytest.raises(InvalidValueError, match=rf"^entity 'dog': Creature\.{name}: must"):
        setattr(app.world["dog"][Creature], name, value)
    with pytest.raises(InvalidValueError, match=rf"Creature\.{name}"):
        setattr(app.world.query(Creature)[Creature], name, value)
    assert app.hash() == before


def test_one_bad_row_among_many_is_named_and_none_is_written(app):
    all_of, before = app.world.query(Creature)[Creature], app.hash()
    with pytest.raises(InvalidValueError, match=r"entity 'hen': Creature\.health") as caught:
        all_of.health = [2, 3, -4]
    with pytest.raises(InvalidValueError, match=r"entity 'dog': Creature\.home"):
        all_of.home[1:, 2] += (np.nan, 1)
    with pytest.raises(InvalidValueError, match="shape"):
        all_of.health = [2, 3]
    assert app.hash() == before
    assert pickle.loads(pickle.dumps(caught.value)).entity == "entity 'hen'"


def test_editing_an_array_writes_to_the_world(app):
    world = app.world
    all_of = world.query(Creature)[Creature]
    all_of.home[:, 1] = (1, 2, 3)
    all_of.home[all_of.home[:, 1] > 1] += (10, 0, 0)
    all_of.health *= 3
    np.add.at(all_of.legs, [0, 0, 2], 1)
    all_of.mood[1], all_of.prey[0], all_of.hunger[2] = "angry", world["hen"], 0.25
    all_of.hunger *= 2
    world["cat"][Creature].home[2] -= 7
    assert all_of.home.tolist() == [[0, 1, -7], [10, 2, 0], [10, 3, 0]]
    assert all_of.health.tolist() == [3, 3, 3] and all_of.legs.tolist() == [6, 4, 5]
    assert all_of.mood.tolist() == ["calm", "angry", "calm"] and world["cat"][Creature].prey == world["hen"]
    assert [entity[Creature].hunger for entity in world.query(Creature)] == [None, None, 0.5]


def test_an_array_keeps_what_was_read_and_its_copies_are_ordinary(app):
    cat = app.world["cat"][Creature]
    earlier = cat.home
    cat.home = (1, 2, 3)
    assert earlier.tolist() == [0, 0, 0]
    for derived in (cat.home.copy(), cat.home + 0, np.array(cat.home), pickle.loads(pickle.dumps(cat.home))):
        derived[0] = 9
    with pytest.raises(ValueError, match="read-only"):
        cat.home.fill(9)
    assert cat.home.tolist() == [1, 2, 3]
    earlier[0] = 5  # and this does not undo the write in between
    assert cat.home.tolist() == [5, 2, 3]


def test_a_query_of_nothing_reads_and_writes_like_any_other():
    nothing = World().query(RigidBody)
    nothing[Transform].position[:, 1] += 1
    nothing[RigidBody].velocity *= 2
    nothing[RigidBody].apply_impulse((1, 0, 0), at=(0, 0, 0))
    assert nothing[RigidBody].world_inertia.shape == (0, 3, 3) and not list(nothing)


def test_a_rotation_is_normalised_once():
    entity = World().spawn(Transform(rotation=(1, 2, 3, 4)))
    first = entity[Transform].rotation.tolist()
    assert first == pytest.approx(np.array([1, 2, 3, 4]) / np.sqrt(30))
    entity[Transform].rotation = first
    assert entity[Transform].rotation.tolist() == first


def test_validate_guards_every_write():
    world = World()
    with pytest.raises(InvalidValueError, match="Span: low is above high"):
        Span(2, 1)
    value = Span(0, 1)
    with pytest.raises(InvalidValueError):
        value.low = 2
    for name in "abc":
        world.spawn(value, name=name)
    with pytest.raises(InvalidValueError, match=r"entity 'c': Span\.low: low is above high"):
        world.query(Span)[Span].low = (0, 0.5, 2)
    assert world.query(Span)[Span].low.tolist() == [0, 0, 0]


def test_mistakes_in_declaring_and_making_one_are_named():
    class Bag(Component):
        things: list

    namesake = type("Span", (Component,), {})
    world = World()
    span = world.spawn(Span(0, 1))
    for mistake, error, message in [
        (lambda: Span(0), TypeError, "needs a value for 'high'"),
        (lambda: Span(0, 1, low=0), TypeError, "at most once"),
        (lambda: Span(0, 1, wide=2), TypeError, "no field 'wide'"),
        (lambda: setattr(span[Span], "lo", 0), AttributeError, "no field 'lo'"),
        (lambda: world.spawn(Bag([])), TypeError, r"Bag\.things: a column cannot hold"),
        (lambda: world.spawn(namesake()), TypeError, "both called 'span'"),
        (lambda: RigidBody().apply_impulse((1, 0, 0)), TypeError, "not in a world"),
        (lambda: world.query(int), TypeError, "not a subclass of Component"),
        (lambda: world.query(Span)[Creature], KeyError, "add it to the query"),
        (lambda: world.query(Span).where([0]), ValueError, "needs 1 booleans"),
    ]:
        with pytest.raises(error, match=message):
            mistake()


def test_texts_that_are_no_longer_used_are_let_go_but_snapshots_keep_theirs(app):
    cat = app.world["cat"][Creature]
    cat.call = "first"
    saved = app.snapshot()
    for number in range(5000):
        cat.call = str(number)
        app.tick()
    assert len(app.world.storage.shared.table) < 2000 and app.world.spawn(Creature())[Creature].call == ""
    app.restore(saved)
    assert cat.call == "first"
