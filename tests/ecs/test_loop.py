"""The fixed-step loop, and the events that pass through it."""

import numpy as np
import pytest

from polhode.ecs import App, Entity, Event, Stage, Vec3


class Shout(Event):
    words: str = ""
    loudness: float = 1.0
    by: Entity | None = None
    toward: Vec3 | None = None


@pytest.mark.parametrize("frame_rate", [20, 59.94, 60, 144, 1000])
@pytest.mark.parametrize("tick_rate", [50, 60, 240])
def test_ticks_and_alpha_add_up_to_the_time_that_has_passed(frame_rate, tick_rate):
    app = App()
    app.world.settings.tick_rate = tick_rate
    for count in range(1, 1001):
        frame = app.advance(1 / frame_rate)
        assert 0 <= frame.alpha < 1 and frame.dropped == 0 and app.frame is frame
        assert abs(app.world.tick + frame.alpha - count * tick_rate / frame_rate) < 1e-9
        if count == frame_rate:
            assert (app.world.tick, app.world.time) == (tick_rate, 1)


def test_a_long_frame_is_cut_short_and_leaves_no_debt():
    app = App()
    frame = app.advance(5)
    assert (frame.ticks, frame.dropped) == (15, 4.75) and app.advance(1 / 60).ticks == 1
    assert app.advance(5, max_catch_up=0).ticks == 1 and app.advance(5, max_catch_up=np.inf).ticks == 300


def test_impossible_times_are_refused():
    app = App()
    for seconds in (-1e-9, np.nan, np.inf):
        with pytest.raises(ValueError, match="a frame's length"):
            app.advance(seconds)
    with pytest.raises(ValueError, match="max_catch_up"):
        app.advance(1, max_catch_up=np.nan)
    with pytest.raises(ValueError, match="restore a snapshot"):
        app.tick(-1)
    assert app.advance(1 / 60).ticks == app.world.tick == 1


def test_time_runs_on_through_a_change_of_tick_rate():
    app = App()
    app.tick(30)
    saved = app.snapshot()
    app.world.settings.tick_rate = 100
    assert app.world.time == 0.5
    app.tick(25)
    assert (app.world.time, app.world.dt) == (0.75, 0.01)
    app.restore(saved)
    app.tick(30)
    assert app.world.time == 1


@pytest.mark.parametrize("source", [Stage.INPUT, Stage.SLEEP, Stage.EVENTS])
def test_each_event_reaches_every_reader_exactly_once(source):
    app, readers = App(), {name: [] for name in ("handler", "early", "late", "frame")}
    app.add_system(source, lambda world: world.tick < 50 and world.emit(Shout(loudness=world.tick)))
    app.on(Shout)(lambda shout: readers["handler"].append(shout.loudness))
    app.add_system(Stage.GAMEPLAY, lambda world: readers["early"].extend(world.events(Shout).loudness))
    app.add_system(Stage.EVENTS, lambda world: readers["late"].extend(world.events(Shout).loudness))
    for seconds in np.random.default_rng(0).exponential(0.02, 100):
        readers["frame"].extend(shout.loudness for shout in app.advance(seconds).events(Shout))
    assert all(heard == list(range(50)) for heard in readers.values())


def test_events_read_singly_in_bulk_and_by_entity():
    app = App()
    world = app.world
    crier = world.spawn(name="crier")
    world.emit(Shout("hark", by=crier, toward=(1, 2, 3)))
    world.emit(Shout("what", 2))
    crier.despawn()
    assert len(world.events(Shout)) == 0 and world.events(Shout).toward.shape == (0, 3)
    app.tick()
    shouts = world.events(Shout)
    assert shouts.words.tolist() == ["hark", "what"] and shouts.toward[0].tolist() == [1, 2, 3]
    assert shouts[-1].toward is None and shouts[0].by.name == "crier"
    assert [shout.words for shout in shouts.involving(crier)] == ["hark"]
    with pytest.raises(AttributeError, match="no field 'volume'"):
        _ = shouts.volume
    with pytest.raises(IndexError):
        shouts[2]


def test_events_on_their_way_are_part_of_a_snapshot():
    app, heard = App(), []
    app.on(Shout)(lambda shout: heard.append(shout.words))
    quiet = app.snapshot()
    app.world.emit(Shout("once"))
    loud = app.snapshot()
    for saved in (loud, quiet, loud):
        app.restore(saved)
        app.tick(2)
    assert heard == ["once", "once"]


def test_a_frame_keeps_the_texts_of_all_its_ticks():
    app = App()
    app.add_system(Stage.INPUT, lambda world: [world.emit(Shout(f"{world.tick} {i}")) for i in range(200)])
    assert len(set(app.advance(0.2).events(Shout).words)) == 12 * 200


def test_what_cannot_be_an_event_is_refused():
    class Rumor(Event):
        details: list

    for event, message in ((Shout, "not an instance"), (Rumor([1]), "a column cannot hold")):
        with pytest.raises(TypeError, match=message):
            App().world.emit(event)
