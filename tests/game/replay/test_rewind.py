import random
import tracemalloc

import pytest

from polhode.ecs import App, RigidBody, Stage, Transform
from polhode.game import Controls, Recorder, Replay, Rewind, load_app
from polhode.levels import Level

CRATES = """
entities:
  - collider: {shape: plane}
  - name: puck
    transform: {position: [3, 0.5, 0]}
    rigid_body: {mass: 2}
    collider: {shape: sphere, radius: 0.5}
  - transform: {position: [0, 0.6, 0]}
    rigid_body: {}
    collider: {shape: box, size: [1, 1, 1]}
    repeat: {count: 2, step: [0.1, 1.1, 0]}
"""


@pytest.mark.parametrize("megabytes", [256, 0.6])
def test_every_step_back_is_exact_across_spawns_inputs_and_edits(games, megabytes):
    app, chance = load_app(Level(CRATES), games.Steering(), games.Litter()), random.Random(1)
    rewind, hashes = Rewind(app, megabytes=megabytes), [app.hash()]
    for tick in range(90):
        Controls.of(app).set("move_x", chance.choice((-1, 0, 0.5)))
        if tick % 17 == 9:
            app.world["puck"][RigidBody].apply_impulse((0, 4, 0))
        if tick == 70:
            app.world.settings.gravity = (0, -5, 0)
        app.tick()
        hashes.append(app.hash())
    available = rewind.available
    assert available == 90 if megabytes == 256 else len(rewind._history.ticks) < available
    for _ in range(available):
        assert rewind.rewind() == 1
        assert app.hash() == hashes[app.world.tick]
    assert rewind.rewind(5) == 0


def test_it_keeps_the_seconds_asked_for(pucks):
    app = pucks()
    rewind = Rewind(app, seconds=0.5)
    app.tick(100)
    assert rewind.rewind(1000) == 30
    assert app.world.tick == 70


def test_memory_stays_within_its_budget():
    app = App()
    for _ in range(500):
        app.world.spawn(Transform())
    everyone = app.world.query(Transform)[Transform]
    tracemalloc.start()
    try:
        rewind = Rewind(app, megabytes=1)
        for _ in range(300):
            everyone.position += 1
            app.tick()
        used = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert 0.7 * 2**20 < used < 1.2 * 2**20
    assert rewind.available > 50  # positions take 12 kB a tick; rotations, which do not change, are kept once


def test_a_held_key_spreads_the_work_over_its_frames(pucks):
    app, ticks_run = pucks(), []
    app.add_system(Stage.GAMEPLAY, ticks_run.append)
    rewind = Rewind(app, megabytes=1)
    app.tick(400)
    assert rewind.available == 400 > 3 * len(rewind._history.ticks)
    for _ in range(400):
        ticks_run.clear()
        rewind.rewind()
        assert len(ticks_run) <= 2


def test_a_restart_is_noticed(pucks):
    app = pucks()
    start, rewind = app.snapshot(), Rewind(app, seconds=0.2)
    app.tick(50)
    app.restore(start)
    assert rewind.available == 0
    app.tick(3)
    assert rewind.rewind(10) == 3
    assert app.hash() == start.hash


@pytest.mark.parametrize("seed", range(3))
def test_the_recording_is_the_timeline_that_survives(games, tmp_path, seed):
    def plugins():
        return games.Steering(), games.Litter()

    app, chance = load_app(Level(CRATES), *plugins()), random.Random(seed)
    start, rewind = app.snapshot(), Rewind(app, megabytes=0.6)
    with Recorder(app, tmp_path / "a.replay"):
        for step in range(24):
            Controls.of(app).set("move_x", chance.choice((-1, 0, 1)))
            if chance.random() < 0.2:
                app.world["puck"][RigidBody].apply_impulse((0, 3, 0))
            app.tick(chance.randrange(1, 18))
            if step == 6:
                app.restore(start)
            elif chance.random() < 0.3 or step == 23:
                rewind.rewind(chance.randrange(1, 20))
        crashed = tmp_path / "crashed.replay"
        crashed.write_bytes((tmp_path / "a.replay").read_bytes())
    verdict = Replay.read(tmp_path / "a.replay").verify(*plugins(), rewind_every=(None, 1, 11)[seed])
    assert verdict.exact, verdict
    assert (verdict.tick, verdict.hash) == (app.world.tick, app.hash())
    assert Replay.read(crashed).verify(*plugins()).exact
