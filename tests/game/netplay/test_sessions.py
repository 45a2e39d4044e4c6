from collections import Counter

import numpy as np
import pytest

from polhode.ecs import RigidBody, Stage, Transform
from polhode.game import Controls, Input, Recorder, Replay
from polhode.game.netplay import HostSession
from polhode.systems import ContactBegin
from polhode.systems.render import Appearance


def test_players_and_a_late_spectator_end_on_the_straight_run(network, brawler, tmp_path):
    net = network()
    guest = net.join("guest")
    with Recorder(guest.app, tmp_path / "a.replay"):
        net.run(200)
        watcher = net.join("watcher", spectate=True)
        net.run(200)
        assert net.agree("guest", "watcher") >= 300
        guest.session.close()
    assert (guest.session.player, watcher.session.player, watcher.session.connected) == (2, None, (1, 2))
    assert all(any(row[player] for row in net.host.inputs.values()) for player in (0, 1))
    replay = Replay.read(tmp_path / "a.replay")
    assert replay.last_tick == guest.session.confirmed_tick and replay.verify(brawler["Brawler"]()).exact


def test_each_event_reaches_one_frame_or_is_cancelled(network, new_app, brawler):
    def hum(world):
        if world.tick % 4 == 0 and any(world.resource(Input).held("jump", player) for player in (1, 2)):
            world.emit(brawler["Noise"](f"hum {world.tick // 50}"))

    def humming():
        app = new_app()
        app.add_system(Stage.GAMEPLAY, hum)
        return app

    net = network(seed=1, new_app=humming)
    guest = net.join("guest")
    net.run(240)
    guest.mashing = net.host.mashing = False
    for peer in (guest, net.host):
        for action in ("move_x", "move_y", "jump", "fire"):
            Controls.of(peer.app).set(action, 0, player=peer.session.player)
    net.run(40)
    kinds = {brawler["Noise"]: lambda e: e.file, ContactBegin: lambda e: (e.a.id, e.b.id)}
    cancellations = 0
    for peer in (guest, net.host):
        truth = net.straight(min(peer.app.world.tick, net.host.app.world.tick))[1]
        for kind, name in kinds.items():
            new = Counter(name(event) for frame in peer.frames for event in frame.events(kind))
            cancelled = Counter(name(event) for frame in peer.frames for event in frame.cancelled(kind))
            assert new and new == cancelled + Counter(name(e) for frame in truth for e in frame.events(kind))
            cancellations += cancelled.total()
            assert cancelled.total() < new.total() / 2
    assert cancellations


def test_input_acts_after_the_delay_and_the_game_waits_beyond_the_window(network):
    net = network(trip=0, loss=0, input_delay=3, max_prediction=5)
    guest = net.join("guest")
    guest.mashing = net.host.mashing = False
    net.run(30)
    tick = net.host.app.world.tick
    Controls.of(net.host.app).tap("fire")
    net.run(10)
    assert [at for at, row in guest.inputs.items() if row[0]] == [tick + 3]
    net.cut.add("guest")
    net.run(60)
    session = net.host.session
    assert net.host.app.world.tick == session.confirmed_tick + 5 and session.status == "Waiting for player 2"
    assert session.snapshot(session.confirmed_tick + 2).tick == session.confirmed_tick + 2
    net.cut.clear()
    net.run(40)
    assert net.agree("guest") >= 60 and not session.status


@pytest.mark.parametrize("clock", [0.97, 1.03])
def test_clock_drift_is_evened_out(network, clock):
    net = network(trip=0.05, loss=0)
    guest = net.join("guest", clock=clock)
    guest.mashing = net.host.mashing = False
    net.run(500)
    assert abs(guest.app.world.tick - net.host.app.world.tick) <= 3
    assert all(frame.ticks == 1 for frame in net.host.frames[50:])


def test_four_players_come_and_go(network):
    net = network(players=4, start_with=2, timeout=1.0, trip=0.06)
    net.run(5)
    assert net.host.app.world.tick == 0 and net.host.session.status == "Waiting for players: 1 of 2"
    net.join("second")
    net.run(60)
    third, _ = net.join("third", timeout=1.0), net.run(40)
    net.join("fourth")
    net.run(40)
    extra = net.join("extra")
    net.run(40)
    assert "is full" in extra.error and net.host.session.connected == (1, 2, 3, 4)
    net.cut.add("third")
    net.run(90)
    assert "connection is lost" in third.error and net.peers["second"].session.connected == (1, 2, 4)
    assert net.host.inputs[net.host.session.confirmed_tick - 1][2] == {}
    assert net.join("again").session.player is None
    net.run(80)
    assert net.peers["again"].session.player == 3 and net.agree("second", "fourth", "again") >= 240
    net.loss = 0
    net.host.session.close()
    net.run(10)
    assert net.peers["second"].error == "the host has ended the match"


def test_a_desync_names_tick_entity_and_field(network):
    net = network()
    guest = net.join("guest")

    def cheat(world):
        if world.tick == 49:
            world["blue"][RigidBody].magnus = 3

    guest.app.add_system(Stage.GAMEPLAY, cheat)
    net.run(160)
    desync = guest.session.desync
    assert (desync.tick, desync.entity, desync.field) == (50, "blue", "rigid_body.magnus")
    assert "blue: rigid_body.magnus: 0 against 3" in guest.error
    assert "at tick 50" in net.host.session.notes[-1] and net.host.error is None


def test_peers_that_differ_are_told_at_the_start(network, new_app, monkeypatch):
    net = network(trip=0, loss=0)
    other_rules, other_code = new_app(), new_app()
    other_rules.add_system(Stage.GAMEPLAY, lambda world: None)

    def fire(world):
        pass

    other_code.replace_system("fire", fire)
    peers = [
        net.join("level", app=new_app(overrides={"red.walker.speed": 9})),
        net.join("rules", app=other_rules),
        net.join("source", app=other_code),
        net.join("version", version="2"),
        net.join("code", code="guess", timeout=0.5),
    ]
    monkeypatch.setattr("polhode.game.netplay.compatibility.PHYSICS_VERSION", 99)
    peers.append(net.join("physics"))
    net.run(40)
    told = ["another level", *["other rules"] * 3, "does not answer", "and you have 99"]
    assert all(words in peer.error for words, peer in zip(told, peers, strict=True))
    assert not any(target == "code" for _, _, target in net.log) and not net.host.session.notes


def test_a_guest_opens_no_model_that_only_the_host_names(network, new_app):
    def modelled(blue):
        app = new_app()
        app.world["red"][Appearance].model, app.world["blue"][Appearance].model = "red.glb", blue
        return app

    net = network(new_app=lambda: modelled("../secret.glb"), trip=0, loss=0)
    guest = net.join("guest", app=modelled(None), code="OPEN-SESAME")
    net.run(30)
    assert [guest.app.world[name][Appearance].model for name in ("red", "blue")] == ["red.glb", None]
    assert guest.session.joined


def test_corrections_fade_in(network):
    net = network(loss=0, trip=0.22)
    guest = net.join("guest")
    guest.mashing = net.host.mashing = False
    net.run(90)
    Controls.of(net.host.app).set("move_y", 1)
    pose, shown, true = guest.app.world["red"][Transform], [], []
    for _ in range(90):
        net.run(1)
        shown.append(pose.interpolated(1.0)[0])
        true.append(np.array(pose.position))
        if guest.session.rolled_back:
            steps = [np.linalg.norm(path[-1] - path[-2]) for path in (shown, true)]
            assert steps[0] < 0.7 * steps[1]
    assert not np.allclose(shown, true) and (shown[-1] == true[-1]).all()


@pytest.mark.parametrize(
    "options", [{"players": 5}, {"max_prediction": 0}, {"start_with": 3}, {"timeout": 0}]
)
def test_bad_options_are_refused(new_app, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        HostSession(new_app(), "code", **options)
