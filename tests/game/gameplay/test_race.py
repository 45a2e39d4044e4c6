import pytest

from polhode.ecs import Transform
from polhode.game import Avatar, Controls, Outcome, Racer, Recorder, Rewind, facts, load_app
from polhode.game.window.ghost import LapGhost
from polhode.game.window.split_screen import SplitScreen
from polhode.levels import Level

RING = Level(
    """
entities:
  - collider: {shape: plane}
  - {name: car, racer: {laps: 2}, rigid_body: {mass: 900}, collider: {shape: box, size: [1.7, 0.5, 4]},
     transform: {position: [-20, 0.7, 0]}}
"""
    + "".join(
        f"  - {{gate: {{order: {k}}}, collider: {{shape: box, size: 3, sensor: true}},"
        f" transform: {{position: [{20 * k}, 0.7, 0], rotation: [0, 90, 0]}}}}\n"
        for k in range(8)
    )
)


def visit(app, *gates, ticks=2):
    for gate in gates:
        app.world["car"][Transform].position = (20 * gate, 0.7, 0)
        app.tick(ticks)


def test_laps_count_only_in_order_and_with_few_gates_missed():
    app = load_app(RING)
    racer = app.world["car"][Racer]
    visit(app, 1, 0, 7, 0, 1, 0, 5, 0)  # backward, to and fro, and a short cut
    assert (racer.lap, racer.gate) == (1, 1)
    visit(app, 4, 7, 0)
    assert racer.lap == 2 and racer.best == pytest.approx(18 / 60)
    visit(app, 3, 6, 0)
    assert app.world.resource(Outcome).result == "won" and racer.best == pytest.approx(6 / 60)


def test_recovering_or_lying_overturned_goes_back_to_the_last_gate():
    app = load_app(RING)
    car = app.world["car"]
    visit(app, 0, 2, -3)
    Controls.of(app).tap("recover")
    app.tick()
    assert car[Transform].position[0] == 40 and car[Transform].matrix[0, 2] == pytest.approx(1)
    car[Transform].position, car[Transform].rotation = (0, 0.3, 30), (0, 0, 1, 0)
    app.tick(100)
    assert car[Avatar].setbacks == 2 and car[Transform].matrix[1, 1] > 0.99


def test_the_ghost_is_the_fastest_whole_lap_also_across_a_rewind():
    app, ghost = load_app(RING, overrides={"car.racer.laps": 9}), LapGhost()
    rewind = Rewind(app)
    app.after_tick.append(ghost.watch)
    visit(app, 0, 3, 6, 0, ticks=5)
    assert len(ghost.best) == 15
    rewind.rewind(14)
    visit(app, 5, 0)
    assert [round(pose[0]) for pose in ghost.best] == [0] * 5 + [60, 100, 100]
    visit(app, 3, 6, 0, ticks=9)
    assert len(ghost.best) == 8


def test_a_ghost_comes_from_a_replay(tmp_path):
    recorded, app, ghost = load_app(RING), load_app(RING), LapGhost()
    with Recorder(recorded, tmp_path / "ring.replay"):
        visit(recorded, 0, 3, 6, 0, ticks=5)
        visit(recorded, 2, 5, 0, ticks=3)
    ghost.open(tmp_path / "ring.replay", ())
    ghost.simulate(600)
    visit(app, 0, ticks=10)
    ((car, position, _),) = ghost.shown(app.world, 1.0)
    assert car.name == "car" and position[0] == pytest.approx(100) and len(ghost.best) == 11


def test_a_second_player_joins_rally_by_driving_off():
    app = load_app("rally")
    screen = SplitScreen(app.world)
    assert len(screen.views(app.world, 0, 1)) == 1
    Controls.of(app).set("move_y", 1, player=2)
    app.tick()
    assert len(screen.views(app.world, 0, 1)) == 2 and "P2 Lap" in [fact.label for fact in facts(app.world)]
