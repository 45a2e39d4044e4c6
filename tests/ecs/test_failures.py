"""Exceptions and Ctrl-C in the middle of a tick."""

import random
import signal
import sys

import pytest

from polhode.ecs import App, ForceAccumulator, InvalidValueError, RigidBody, Stage, Transform
from polhode.game import Recorder, Replay, Rewind
from polhode.geometry import Box, Plane
from polhode.systems import Collider, ContactBegin, Joint, PhysicsPlugin, Wind


@pytest.fixture(autouse=True)
def _ctrl_c_raises():
    """A process that was started in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def falling_boxes(integrator="symplectic"):
    app = App(PhysicsPlugin())
    world = app.world
    world.settings.integrator = integrator
    world.spawn(Collider(Plane()))
    world.spawn(Wind(velocity=(3, 0, 0)))
    world.spawn(Transform((0, 50, 0)), RigidBody(velocity=(6, 0, 0)), name="flyer")
    boxes = [
        world.spawn(Transform((2 * i, 0.6 + i // 2, 0)), RigidBody(), Collider(Box(1))) for i in range(6)
    ]
    world.spawn(Joint("ball", boxes[0], boxes[1], anchor=(1, 0.6, 0)))
    return app


@pytest.mark.parametrize("integrator", ["symplectic", "rk4"])
def test_failures_in_every_stage_and_handler_change_no_hash_and_lose_no_event(integrator, tmp_path):
    def play(rate):
        app, chance, heard, framed, notes = falling_boxes(integrator), random.Random(1), [], [], set()

        def maybe_fail(_):
            if chance.random() < rate:
                if (
                    kind := chance.choice([ValueError, KeyError, KeyboardInterrupt, SystemExit, None])
                ) is None:
                    signal.raise_signal(signal.SIGINT)
                else:
                    raise kind

        for stage in list(Stage)[:-1]:
            app.add_system(stage, maybe_fail, before=next(iter(app.systems(stage)), None))
            app.add_system(stage, lambda world: maybe_fail(world), last=True)
        app.on(ContactBegin)(lambda hit: rate and int("x"))
        app.on(ContactBegin)(lambda hit: heard.append((app.world.tick, hit.b.id)))
        app.after_tick.append(maybe_fail)
        with Recorder(app, tmp_path / "run.replay"):
            for seconds in [3 / 60] * 50 + [0] * 200:
                try:
                    framed += [hit.b.id for hit in app.advance(seconds, max_catch_up=9).events(ContactBegin)]
                except (ValueError, KeyError, KeyboardInterrupt, SystemExit) as error:
                    notes.update(getattr(error, "__notes__", ()))
        return (app.world.tick, app.hash(), heard, framed), " ".join(notes)

    (clean, _), (troubled, notes) = play(0), play(0.03)
    assert troubled == clean and clean[0] == 150 and len(clean[3]) >= 6
    assert all(f"of {stage}, in tick" in notes for stage in list(Stage)[:-1])
    assert "the handler '<lambda>' of ContactBegin" in notes
    assert Replay.read(tmp_path / "run.replay").verify(app=App(PhysicsPlugin())).exact
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def tick_and_call_at_line(app, count, action):
    """Returns how many lines ran."""
    lines = 0

    def trace(frame, event, _):
        nonlocal lines
        lines += event == "line"
        if event == "line" and lines == count:
            action()
        return trace

    outer = sys.gettrace()
    sys.settrace(trace)
    try:
        app.tick()
    finally:
        sys.settrace(outer)
    return lines


def test_ctrl_c_at_any_line_waits_and_any_other_stop_says_how_to_recover():
    def stop():
        raise MemoryError

    app = falling_boxes()
    rewind = Rewind(app)
    app.tick(7)
    rewind.close()
    start = app.snapshot()
    app.restore(start)
    lines = tick_and_call_at_line(app, 0, None)
    app.tick(5)
    expected, halts = app.hash(), 0
    for line in random.Random(0).sample(range(20, lines - 20), 60):
        app.restore(start)
        with pytest.raises(KeyboardInterrupt):
            tick_and_call_at_line(app, line, lambda: signal.raise_signal(signal.SIGINT))
        app.tick(5)
        assert app.hash() == expected
        app.restore(start)
        with Rewind(app) as rewind:
            app.before_tick, after, app.after_tick = [], app.after_tick, []
            with pytest.raises(MemoryError):
                tick_and_call_at_line(app, line, stop)
            app.after_tick = after
            if app.halted:
                halts += 1
                with pytest.raises(RuntimeError, match=r"tick 7 .* half done. Go back with app.restore"):
                    app.tick()
                rewind.rewind(0)
                app.tick(6)
                assert app.hash() == expected
    assert halts > 40


def test_a_second_ctrl_c_frees_a_system_that_is_stuck():
    app = App()

    @app.system(Stage.GAMEPLAY)
    def stuck(world):
        for _ in range(2):
            signal.raise_signal(signal.SIGINT)
        world.spawn()

    with pytest.raises(KeyboardInterrupt):
        app.tick(5)
    assert app.world.tick == 1 and len(app.world) == 0


@pytest.mark.parametrize("integrator", ["symplectic", "rk4"])
def test_a_body_that_is_flung_too_fast_is_stopped_and_the_rest_go_on(integrator):
    app, twin = falling_boxes(integrator), falling_boxes(integrator)
    app.world["flyer"][ForceAccumulator].apply((1e30, 0, 0))
    with pytest.raises(InvalidValueError, match=r"'flyer'.*was stopped"):
        app.tick(20)
    app.tick(19)
    twin.tick(20)
    ours, theirs = (each.world.query(Transform)[Transform].position for each in (app, twin))
    assert abs(ours[2]).max() < 51 and (ours[3:] == theirs[3:]).all()


CELL = """
@app.system(Stage.GAMEPLAY)
def push(world, force={force}):
    log.append(force)
app.add_system(Stage.GAMEPLAY, lambda world: log.append("lambda"))
app.replace_system("gravity", lambda world: log.append(-{force}))
@app.on(ContactBegin)
def hear(hit):
    log.append("hit")
"""


def test_a_cell_that_is_run_again_replaces_its_systems_and_handlers():
    app, log = App(PhysicsPlugin()), []
    app.world.spawn(Collider(Plane()))
    app.world.spawn(Transform((0, 0.49, 0)), RigidBody(), Collider(Box(1)))
    for force in (1, 1, 2):
        exec(CELL.format(force=force), globals() | {"app": app, "log": log})
    for number in (7, 8):
        app.add_system(Stage.FORCES, lambda world, number=number: log.append(number), after="gravity")
    app.tick()
    assert log == [2, "lambda", -2, 8, 7, "hit"]
