"""Recording a game that changes its world from its own loop."""

import random

import numpy as np
import pytest

from polhode.ecs import App, Entity, Event, ForceAccumulator, Random, Resource, RigidBody, Transform
from polhode.game import Controls, InputPlugin, Recorder, Replay, ReplayPlayer, Rewind
from polhode.geometry import Box, Plane, Sphere
from polhode.systems import Collider, Joint, PhysicsPlugin


class Remark(Event):
    who: Entity
    words: str


class Diary(Resource):
    lines: list = []  # noqa: RUF012 - each instance gets a copy
    scores: dict = {}  # noqa: RUF012
    grid: object = None
    dice: Random = Random()


def new_app():
    return App(PhysicsPlugin(), InputPlugin())


def meddle(app, chance):
    world, number = app.world, chance.random()
    bodies, diary = list(world.query(RigidBody)), world.resource(Diary)
    body = chance.choice(bodies) if len(bodies) > 2 else None
    match chance.randrange(12) if body else 0:
        case 0 | 1:
            shape = Collider(Sphere(0.2 + number / 4), layer=f"l{chance.randrange(9)}")
            name = chance.choice([None, str(number)])
            world.spawn(Transform((9 * number, 1, 0)), RigidBody(), shape, name=name)
        case 2:
            body.despawn()
        case 3:
            body[ForceAccumulator].apply((0, 0, 100 * number))
        case 4:
            body[Collider].friction, body[RigidBody].mass = number, 1 + number
        case 5:
            world.spawn(Joint("ball", b=body))
        case 6:
            world.emit(Remark(body, str(number)))
        case 7:
            diary.lines.insert(chance.randrange(len(diary.lines) + 1), (body, diary.dice.random()))
            diary.scores[chance.randrange(5)] = number
        case 8:
            diary.grid = chance.choice([np.full((chance.randrange(4), 2), number), None, -0.0])
        case 9:
            world.settings.gravity, world.settings.tick_rate = (0, -9 - number, 0), chance.choice([60, 90])
        case 10:
            body.remove(RigidBody)
        case 11:
            Controls.of(app).set(chance.choice("ab"), chance.randrange(2))


@pytest.mark.parametrize("seed", range(2))
def test_any_changes_between_ticks_replay_exactly(seed, tmp_path):
    app, chance = new_app(), random.Random(seed)
    app.world.spawn(Collider(Plane()))
    app.world.add_resource(Diary())
    rewind = Rewind(app)
    with Recorder(app, tmp_path / "a.replay"):
        for step in range(200):
            for _ in range(chance.randrange(4)):
                meddle(app, chance)
            app.tick()
            if step % 67 == 66:
                rewind.rewind(20)
    replay = Replay.read(tmp_path / "a.replay")
    verdict = replay.verify(app=new_app())
    assert verdict.exact and verdict.hash == app.hash()
    assert len(replay._recording.patches) > 90 and len(replay._recording.edits) <= 2
    player = ReplayPlayer(replay, app=new_app())
    for tick in (150, 33, 160):
        player.seek(tick)
    assert player.app.hash() == app.hash()


def test_the_cost_follows_the_change_and_the_recorder_keeps_none_of_it(tmp_path):
    app = new_app()
    for k in range(300):
        app.world.spawn(Transform((2 * k, 0, 0)), RigidBody(), Collider(Box(1)))
    player = app.world.spawn(RigidBody())
    with Recorder(app, tmp_path / "a.replay") as recorder:
        for tick in range(120):
            player[ForceAccumulator].apply((0, 0, tick))
            app.tick()
        held = recorder._recording
        assert not (held.patches or held.edits or held.keyframes or held.shared)
    recording = Replay.read(tmp_path / "a.replay")._recording
    assert not recording.edits and max(len(patch.packed) for patch in recording.patches.values()) < 600
