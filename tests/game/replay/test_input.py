import pytest

from polhode.ecs import App, Stage
from polhode.game import Controls, Input, InputPlugin, InputScript
from polhode.levels import LevelError


def watched(action="jump"):
    """An app, its controls, and what each tick saw of the action."""
    app, seen = App(InputPlugin()), []

    @app.system(Stage.INPUT)
    def watch(world):
        state = world.resource(Input)
        seen.append((state[action], state.pressed(action), state.released(action)))

    return app, Controls.of(app), seen


@pytest.mark.parametrize("frame_ms", [1, 7, 16, 50])
@pytest.mark.parametrize("gap_ms", [2, 9, 100])
def test_ten_taps_of_2_ms_are_ten_presses(frame_ms, gap_ms):
    app, controls, seen = watched()
    keys = [(tap * (2 + gap_ms) + late, value) for tap in range(10) for late, value in ((0, 1), (2, 0))]
    for now in range(0, 1600, frame_ms):
        while keys and keys[0][0] <= now:
            controls.set("jump", keys.pop(0)[1])
        app.advance(frame_ms / 1000)
    assert sum(pressed for _, pressed, _ in seen) == sum(released for *_, released in seen) == 10
    assert seen[-1][0] == 0


def test_a_key_that_is_reported_in_every_frame_is_one_press():
    app, controls, seen = watched()
    for _ in range(100):
        controls.set("jump", 1)
        app.advance(0.004)
    assert [pressed for _, pressed, _ in seen] == [True] + [False] * 23


def test_a_stick_gives_its_latest_value_without_lag():
    app, controls, seen = watched()
    for step in range(1, 21):
        controls.set("jump", step / 20)
        if step % 5 == 0:
            app.tick()
    assert [value for value, *_ in seen] == [0.25, 0.5, 0.75, 1.0]


def test_input_is_restored_but_the_keyboard_is_not():
    app, controls, seen = watched()
    controls.set("jump", 1)
    app.tick()
    saved = app.snapshot()
    controls.set("jump", 0)
    app.tick(2)
    app.restore(saved)
    assert app.world.resource(Input).pressed("jump")
    app.tick()
    assert seen[-1] == (0, False, True)


def test_flush_drops_what_waits_and_keeps_what_is_held():
    app, controls, seen = watched()
    for _ in range(5):
        controls.tap("jump")
    controls.set("jump", 1)
    controls.flush()
    app.tick(4)
    assert [value for value, *_ in seen] == [1, 1, 1, 1]


@pytest.mark.parametrize("value", [float("nan"), float("inf"), "1", None, pytest.param(10**400, id="huge")])
def test_a_bad_value_is_refused_and_changes_nothing(value):
    app, controls, seen = watched()
    with pytest.raises(ValueError, match="'jump' must be a finite number"):
        controls.set("jump", value)
    app.tick()
    assert seen == [(0, False, False)]


@pytest.mark.parametrize(
    ("entries", "values"),
    [
        ([{"tick": 1, "jump": 2}, {"tick": 3, "jump": False}], [0, 2, 2, 0, 0, 0]),
        ([{"at": 0.05, "for": 2 / 60, "jump": True}], [0, 0, 0, 1, 1, 0]),
        ([{"tick": 4, "tap": "jump"}, {"tick": 0, "tap": ["jump", "other"]}], [1, 0, 0, 0, 1, 0]),
        (
            [{"tick": 0, "for_ticks": 3, "jump": 1}, {"tick": 2, "for_ticks": 3, "jump": -1}],
            [1, 1, -1, -1, -1, 0],
        ),
        (
            [{"tick": 2, "for_ticks": 2, "jump": 3}, {"tick": 0, "for_ticks": 2, "jump": 1}],
            [1, 1, 3, 3, 0, 0],
        ),
        ([{"at": 0, "for": 0.002, "jump": 1}], [1, 0, 0, 0, 0, 0]),
    ],
)
def test_scripts(entries, values):
    app, controls, seen = watched()
    controls.play(InputScript(entries))
    app.tick(6)
    assert [value for value, *_ in seen] == values


def test_seconds_follow_the_tick_rate():
    app, controls, seen = watched()
    app.world.settings.tick_rate = 120
    controls.play(InputScript([{"at": 0.5, "tap": "jump"}]))
    app.tick(70)
    assert [tick for tick, (value, *_) in enumerate(seen) if value] == [60]


@pytest.mark.parametrize(
    ("line", "column", "words"),
    [
        ("- {jump: 1}", 3, "say when"),
        ("- {at: -1, jump: 1}", 8, "at least 0"),
        ("- {tick: 1.5, jump: 1}", 10, "whole number"),
        ("- {at: 1, tick: 1, jump: 1}", 17, "not both"),
        ("- {at: 1, jump: high}", 17, "finite number"),
        ("- {at: 1, jump: .nan}", 17, "finite number"),
        ("- {at: 1}", 3, "sets no action"),
        ("- {time: 1, jump: 1}", 10, "did you mean 'at'"),
        ("- {at: 1, for: 0, jump: 1}", 16, "above 0"),
        ("- {at: 1, tap: 3}", 16, "action's name"),
        ("- jump", 3, "a mapping"),
    ],
)
def test_a_fault_in_a_file_is_located(tmp_path, line, column, words):
    (tmp_path / "in.yaml").write_text(f"- {{at: 0, jump: 1}}\n{line}\n")
    with pytest.raises(LevelError, match=f"in.yaml:2:{column}: .*{words}"):
        InputScript.read(tmp_path / "in.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(tmp_path, encoding):
    (tmp_path / "in.yaml").write_bytes("# été\r\n- {at: 5e-2, sauté: +.5}\r\n".encode(encoding))
    app, controls, seen = watched("sauté")
    controls.play(InputScript.read(tmp_path / "in.yaml"))
    app.tick(4)
    assert [value for value, *_ in seen] == [0, 0, 0, 0.5]


def test_run_warns_of_an_action_that_nothing_reads(folder, polhode, games):
    (folder / "in.yaml").write_text("- {at: 0, mov_x: 1}")
    run = polhode(
        "run", "pucks.yaml", "--ticks", 2, "--inputs", "in.yaml", "--plugin", games.spec("Steering")
    )
    assert run.status == 0
    assert "no system read the action 'mov_x'; did you mean 'move_x'?" in run.err


@pytest.mark.parametrize(("tick", "values"), [(1, [1, 0, 2, 2, 0]), (3, [1, 0, 0, 2, 0])])
def test_live_and_scheduled_changes_mix_and_the_latest_holds(tick, values):
    app, controls, seen = watched()
    controls.tap("jump")
    controls.set("jump", 2, tick=tick)
    app.tick(4)
    controls.set("jump", 0)
    app.tick()
    assert [value for value, *_ in seen] == values
