import pytest

from polhode.ecs import App, Transform
from polhode.game import Action, Controls, Input, InputPlugin, InputScript, Recorder, Replay, load_app
from polhode.game.input.bindings import Bindings, saved_at
from polhode.levels import LevelError

BALL = "collider: {shape: sphere, radius: 0.5}"
WHEELS = ", ".join(f"{{position: [{x}, -0.2, {z}]}}" for x in (-0.8, 0.8) for z in (-1.2, 1.2))
CONTROLLERS = {
    "walker": "character: {}",
    "roller": BALL,
    "cannon": "annotation: {}",
    "flyer": f"{BALL}, thruster: {{force: [0, 0, -9000], action: move_y}}",
    "driver": f"collider: {{shape: box, size: [1.6, 0.4, 3]}}, vehicle: {{wheels: [{WHEELS}]}}",
}


@pytest.mark.parametrize("kind", CONTROLLERS)
def test_a_controller_obeys_its_own_player_alone(kind, tmp_path):
    rows = [
        f"- {{name: p{n}, transform: {{position: [{9 * n}, 1, 0]}}, "
        f"{kind}: {{player: {n}}}, {CONTROLLERS[kind]}}}"
        for n in (1, 2)
    ]
    (tmp_path / "two.yaml").write_text("\n".join(["entities:", "- collider: {shape: plane}", *rows]))

    def poses(*script):
        app = load_app(tmp_path / "two.yaml")
        Controls.of(app).play(InputScript(script))
        with Recorder(app, tmp_path / "two.replay"):
            app.tick(40)
        return [
            [*app.world[n][Transform].position[1:], *app.world[n][Transform].rotation] for n in ("p1", "p2")
        ]

    idle, first, second = poses(), poses({"at": 0, "move_y": 1}), poses({"at": 0, "move_y": 1, "player": 2})
    assert first[1] == pytest.approx(idle[1], abs=1e-4) and second[0] == pytest.approx(idle[0], abs=1e-4)
    assert second[1] == pytest.approx(first[0], abs=1e-3) and second[1] != pytest.approx(idle[1], abs=0.01)
    assert Replay.read(tmp_path / "two.replay").verify().exact


def test_assigned_input_is_exact_after_a_restore_and_polling_loses_no_tap():
    app = App(InputPlugin())
    controls, actions, start = Controls.of(app), app.world.resource(Input), app.snapshot()
    controls.assign(1, {})
    controls.tap("jump")
    controls.assign(2, {"fire": 1, "move_x": 0.5})
    app.tick(2)
    assert actions.all_of(1) == {} and [controls.poll(), controls.poll()] == [{"jump": 1}, {}]
    app.restore(start)
    controls.assign(2, {"fire": 1})
    app.tick()
    assert actions.all_of(2) == {"fire": 1} and actions.pressed("fire", 2) and not actions.held("fire")
    controls.assign(2, None)
    app.tick()
    assert actions.released("fire", 2)
    with pytest.raises(ValueError, match="bare names"):
        controls.assign(1, {"p2.fire": 1})


@pytest.mark.parametrize("player", [0, 17, 1.5, "two", True])
def test_a_script_names_a_bad_player(player):
    with pytest.raises(LevelError, match="from 1 to 16"):
        InputScript([{"at": 0, "jump": 1, "player": player}])


def test_a_declared_action_takes_its_keys_and_a_misspelt_key_is_named():
    fire = Action("fire", keys=("q", "Num0"), pad="X")
    alone, pair = Bindings([fire]), Bindings([fire], 2)
    assert alone.bound_to("keys", "Q") == alone.bound_to("keys", "Num0") == (1, "fire", 1)
    assert pair.bound_to("keys", "Num0") == pair.bound_to("pad", "X", 2) == (2, "fire", 1)
    assert alone.bound_to("keys", "Left") == (1, "move_x", -1) and pair.bound_to("keys", "Left")[0] == 2
    with pytest.raises(ValueError, match="Space"):
        App(InputPlugin()).world.spawn(Action("fire", keys=("Spacee",)))


def test_rebinding_is_saved_and_a_damaged_file_changes_nothing():
    path, changed, loaded = saved_at("../a game"), Bindings(players=2), Bindings(players=2)
    changed.rebind(2, "move_x", -1, "keys", "W")
    changed.rebind(1, "move_y", 1, "pad", "RightY", -1)
    changed.save(path)
    loaded.load(path)
    assert loaded.table == changed.table and path.parent.name == "bindings"
    assert loaded.bound_to("keys", "W") == (2, "move_x", -1) and loaded.stand_in("Left") == "W"
    assert loaded.bound_to("pad", "RightY", 2) == (2, "look_y", 1)
    for text in ("{", "[]", '{"jump": {"keys": "Nope"}}', '{"jump": {"mouse": "A"}}'):
        path.write_text(text)
        with pytest.raises(ValueError, match="holds no bindings"):
            loaded.load(path)
    assert loaded.table == changed.table
