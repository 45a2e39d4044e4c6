"""The game's screens, on a window that nobody sees, driven by posted events and frames of a set length."""

import os

import numpy as np
import pytest

from polhode.ecs import RigidBody, Transform
from polhode.game import Input, Outcome, Replay, ReplayPlayer
from polhode.game.cli import main
from polhode.levels import load_level

try:
    import pygame
except ImportError:  # the `gl` fixture says so
    pygame = None

LEVEL = """
entities:
  - collider: {shape: plane}
  - camera: {target: [0, 0.5, 0], distance: 6}
    briefing: {goal: Do something, controls: ["W A S D: steer", "No keys"]}
  - name: crate
    transform: {position: [0, 0.5, 0]}
    rigid_body: {}
    collider: {shape: box, size: [1, 1, 1]}
  - name: ball
    transform: {position: [-2, 2, 0]}
    rigid_body: {}
    collider: {shape: sphere, radius: 0.2}
"""
SIZE = (128, 72)


@pytest.fixture
def shell(gl, monkeypatch):
    from polhode.game.window.shell import Shell
    from polhode.systems.render import display as _display

    driver = pygame.display.get_driver()
    monkeypatch.setenv("SDL_VIDEODRIVER", driver)
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setattr(_display, "_UNSEEN_DRIVERS", ())
    made = Shell(SIZE, quality="low")
    yield made
    made.screen.close()
    made.speaker.close()
    made.renderer.close()


@pytest.fixture
def path(tmp_path):
    (tmp_path / "room.yaml").write_text(LEVEL)
    return tmp_path / "room.yaml"


@pytest.fixture
def game(shell, path):
    from polhode.game.window.options import Options
    from polhode.game.window.playing import Playing
    from polhode.game.window.shell import quit_game

    level, options = load_level(path), Options(record=path.with_suffix(".replay"))
    shell.go(Playing(shell, level, options.load(level), options, leave=("quit", quit_game)))
    return shell.screen


def post(kind, **fields):
    pygame.event.post(pygame.event.Event(kind, fields))


def key(name, *kinds):
    for kind in kinds or (pygame.KEYDOWN, pygame.KEYUP):
        code = getattr(pygame, f"K_{name}")
        post(kind, key=code, scancode=getattr(pygame, f"KSCAN_{name.upper()}"))


def frames(shell, count=1, seconds=0.1):
    for _ in range(count):
        shell.frame(seconds)


def test_pause_step_slow_motion_rewind_and_restart(shell, game):
    world, start = game.app.world, game.app.hash()
    frames(shell, 3)
    middle = game.app.hash()
    key("p")
    frames(shell)
    assert world.tick == 18
    key("PERIOD")
    frames(shell)
    assert world.tick == 19
    key("COMMA")
    frames(shell)
    assert game.app.hash() == middle
    key("p")
    key("t")
    frames(shell, 2)
    assert world.tick == 21
    key("z", pygame.KEYDOWN)
    frames(shell)
    assert 0 < world.tick < 21
    frames(shell, 4)
    assert game.app.hash() == start
    key("z", pygame.KEYUP)
    key("F2")
    key("F3")
    frames(shell, 2)
    key("r")
    frames(shell, seconds=0)
    assert game.app.hash() == start


def test_keys_and_gamepads_become_actions(shell, game):
    actions = game.app.world.resource(Input)
    key("SPACE")  # down and up within one frame
    key("d", pygame.KEYDOWN)
    post(pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_LEFTY, value=-32768)
    post(pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_LEFTX, value=-2000)  # a stick at rest
    post(pygame.CONTROLLERBUTTONDOWN, button=pygame.CONTROLLER_BUTTON_LEFTSHOULDER)
    frames(shell, seconds=1 / 60)
    assert [actions[name] for name in ("jump", "move_x", "move_y", "turn")] == [1, 1, 1, -1]
    post(pygame.WINDOWFOCUSLOST)
    frames(shell, seconds=1 / 60)
    assert [actions[name] for name in ("jump", "move_x", "move_y", "turn")] == [0, 0, 0, 0]


def test_a_drag_lifts_a_body_or_turns_the_camera_and_the_recording_verifies(shell, game, path):
    crate = game.app.world["crate"]
    post(pygame.MOUSEBUTTONDOWN, button=1, pos=(64, 36))
    post(pygame.MOUSEMOTION, pos=(90, 10), rel=(26, -26))
    frames(shell, 8)
    assert game.camera.yaw == 0
    assert game.view.project(crate[Transform].position, SIZE)[:2] == pytest.approx((90, 10), abs=9)
    post(pygame.MOUSEBUTTONUP, button=1, pos=(90, 10))
    post(pygame.MOUSEBUTTONDOWN, button=1, pos=(5, 60))
    post(pygame.MOUSEMOTION, pos=(15, 60), rel=(10, 0))
    frames(shell, 3)
    assert game.camera.yaw < 0 and crate[RigidBody].velocity[1] < -2
    game.close()
    verdict = Replay.read(path.with_suffix(".replay")).verify()
    assert verdict and verdict.hash == game.app.hash()


def test_saving_reloads_and_a_mistake_shows_without_closing(shell, game, path, monkeypatch):
    from polhode.systems.render import Canvas

    written, text = [], Canvas.text
    monkeypatch.setattr(Canvas, "text", lambda self, s, *a, **k: written.append(s) or text(self, s, *a, **k))
    game.camera.orbit(1, 0)
    path.write_text(LEVEL.replace("radius", "raduis"))
    frames(shell, 2, 0.25)
    assert any("room.yaml:13:" in row and "radius" in row for row in written)
    path.write_text(LEVEL.replace("name: ball", "name: marble"))
    frames(shell, 2, 0.25)
    written.clear()
    frames(shell)
    assert "marble" in game.app.world and game.camera.yaw == 1
    assert "Reloaded room.yaml" in written and not any("radius" in row for row in written)


def test_a_lost_game_waits_and_can_be_rewound(shell, game):
    from polhode.ecs import Stage

    @game.app.system(Stage.GAMEPLAY)
    def lose(world):
        if world.tick == 20:
            world.resource(Outcome).result = "lost"

    frames(shell, 16, 0.25)
    assert 150 < game.app.world.tick < 200
    key("BACKSPACE", pygame.KEYDOWN)
    frames(shell, 8, 0.25)
    assert game.app.world.resource(Outcome).result is None


def test_an_impact_sounds_once_and_lower_for_a_heavier_body(shell, game, monkeypatch):
    played = []
    monkeypatch.setattr(shell.speaker, "_play", lambda *sound: played.append(sound))
    frames(shell, 5, 0.25)
    ((pitch, volume, side),) = played
    assert volume > 0.1 and side < 0
    shell.speaker.hit(5000, 1, 0)
    assert played[1][0] < pitch


def test_a_knock_has_its_pitch_and_reaches_the_mixer(shell):
    from polhode.game.window.sound import knock

    wave = knock(200)
    assert np.abs(np.fft.rfft(wave, 44100)).argmax() == pytest.approx(200, abs=2)
    assert np.abs(wave[-100:]).max() < 0.01
    shell.speaker.hit(1, 1, 0)
    shell.speaker.play("won")
    assert pygame.mixer.get_busy()


def test_the_timeline_scrubs_a_replay(shell, path):
    from polhode.game.window.watching import Watching

    recorded = path.with_suffix(".replay")
    assert main(["run", str(path), "--ticks", "100", "--record", str(recorded)]) == 0
    player = ReplayPlayer(Replay.read(recorded))
    shell.go(Watching(shell, player))
    frames(shell, 8, 0.25)
    assert player.app.world.tick == 100
    key("SPACE")
    post(pygame.MOUSEBUTTONDOWN, button=1, pos=(64, 63))
    post(pygame.MOUSEBUTTONUP, button=1, pos=(64, 63))
    frames(shell, 3)
    assert player.app.world.tick == 50 and player.divergence is None


@pytest.mark.skipif(
    os.name != "posix" or os.uname().sysname != "Linux", reason="others always have a display"
)
@pytest.mark.parametrize("driver", ["", "dummy", "offscreen"])
def test_play_with_no_display_says_what_to_do(gl, monkeypatch, capsys, driver):
    pygame.quit()
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", driver)
    assert main(["play", "yard"]) == 2
    assert "polhode render" in capsys.readouterr().err


def test_two_gamepads_a_declared_action_and_a_rebinding_that_lasts(shell, game, path):
    path.write_text(LEVEL.replace("{goal", "{players: 2, goal") + "  - action: {name: fire, keys: [F, G]}\n")
    frames(shell, 2, 0.25)
    actions = game.app.world.resource(Input)
    post(pygame.CONTROLLERBUTTONDOWN, button=pygame.CONTROLLER_BUTTON_B, instance_id=5)
    post(pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_LEFTX, value=-32768, instance_id=9)
    key("g")
    frames(shell, seconds=1 / 60)
    assert actions.all_of(1) == {"brake": 1} and actions.all_of(2) == {"move_x": -1, "fire": 1}
    post(pygame.CONTROLLERDEVICEREMOVED, instance_id=5)
    for name in ("p", "RETURN", "RIGHT", "UP", "RETURN", "h", "ESCAPE", "p"):
        key(name)
        frames(shell, seconds=0)
    frames(shell)
    assert actions.all_of(1) == {} and actions.all_of(2) == {"move_x": -1}
    path.write_text(path.read_text() + "\n")  # a reload reads the saved bindings again
    frames(shell, 2, 0.25)
    key("h")
    frames(shell, seconds=1 / 60)
    assert game.app.world.resource(Input).all_of(2) == {"fire": 1}


def test_saving_a_scene_that_the_level_places_reloads_it(shell, game, path):
    scene = path.with_name("a.gltf")
    scene.write_text('{"nodes": [{"name": "Old"}]}')
    path.write_text(LEVEL + "  - file: a.gltf\n")
    frames(shell, 4, 0.25)
    assert "Old" in game.app.world
    scene.write_text('{"nodes": [{"name": "Newer"}]}')
    frames(shell, 2, 0.25)
    assert "Newer" in game.app.world
