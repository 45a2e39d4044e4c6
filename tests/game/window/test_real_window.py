"""Real key presses on a real window, under Xvfb. The tests wait for what they expect, and time nothing."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from polhode.game import Input, Racer, Replay, ReplayPlayer

PATIENCE = 600  # s; with a cold cache, the window first compiles the physics
EXAMPLE = Path(__file__).parents[3] / "examples" / "own_loop.py"


@pytest.fixture
def environment(gl, missing):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        missing("needs Xvfb and xdotool")
    words = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x600x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            display = f":{server.stdout.readline().strip()}"
            yield os.environ | {
                "DISPLAY": display,
                "SDL_VIDEODRIVER": "x11",
                "SDL_AUDIODRIVER": "dummy",
                "SDL_VIDEO_X11_WMCLASS": "polhode",
            }
        finally:
            server.terminate()


class Program:
    def __init__(self, process, environment):
        self.process, self.environment = process, environment

    def xdotool(self, words):
        done = subprocess.run(
            ["xdotool", *words.split()], env=self.environment, capture_output=True, text=True
        )
        return done.stdout.strip()

    def until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert self.process.poll() is None, f"it ended before {what}: {self.process.stderr.read()}"
            assert time.monotonic() < deadline, f"gave up waiting for {what}"
            time.sleep(0.1)
        return found

    def titled(self, title):
        """Wait for the window to have this title, and give it the keyboard, as no window manager will."""
        search = "search --onlyvisible --class polhode"
        self.until(
            lambda: re.fullmatch(title, self.xdotool(f"{search} getwindowname")), f"the title {title!r}"
        )
        self.xdotool(f"{search} windowfocus --sync mousemove --window %1 20 20")

    def ends_well(self):
        assert self.process.wait(PATIENCE) == 0
        assert "Traceback" not in self.process.stderr.read()


@contextmanager
def running(environment, *words):
    with subprocess.Popen(
        [sys.executable, *words], env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Program(process, environment)
        finally:
            process.kill()


def recorded_actions(path):
    """Those that the file holds so far. It may be caught while it is being begun or replaced."""
    try:
        player = ReplayPlayer(Replay.read(path))
    except (ValueError, OSError):
        return set()
    seen, actions = set(), player.app.world.resource(Input)
    while not player.finished:
        player.step()
        seen |= {name for name in ("move_x", "move_y") if actions[name]}
    return seen


def test_keys_start_a_level_steer_rewind_and_quit_and_the_recording_verifies(environment, tmp_path):
    path = tmp_path / "game.replay"
    words = ["-m", "polhode.game.cli", "play", "--size", "320x180", "--quality", "low", "--record", str(path)]
    with running(environment, *words) as game:
        game.titled("Polhode")
        game.xdotool("key Return")
        game.titled(".+ - Polhode")
        game.xdotool("keydown d")
        game.until(lambda: recorded_actions(path) == {"move_x"}, "the steering to be recorded")
        game.xdotool("keyup d keydown w")

        def rewound():
            game.xdotool("keydown z sleep 2 keyup z sleep 1.5")
            return recorded_actions(path) == {"move_y"}

        game.until(rewound, "the rewind to undo the first steering")
        game.xdotool("keyup w key Escape")
        game.titled("Polhode")
        game.xdotool("key Escape")
        game.ends_well()
    replay = Replay.read(path)
    assert replay.complete and replay.verify().exact
    assert recorded_actions(path) == {"move_y"}


def test_two_players_drive_rally_over_the_start_line_from_one_keyboard(environment, tmp_path):
    path = tmp_path / "race.replay"

    def both_started():
        try:
            player = ReplayPlayer(Replay.read(path))
        except (ValueError, OSError):
            return False
        player.seek(player.replay.last_tick)
        time.sleep(1)  # which leaves the processor to the game
        return all(player.app.world.query(Racer)[Racer].lap)

    words = ["-m", "polhode.game.cli", "play", "rally", "--size", "160x90", "--quality", "low"]
    with running(environment, *words, "--record", str(path)) as game:
        game.titled("Rally - Polhode")
        game.xdotool("keydown w keydown Up")
        game.until(both_started, "both cars to cross the line")
        game.xdotool("keyup w keyup Up key Escape")
        game.ends_well()
    assert Replay.read(path).verify().exact


def test_the_example_runs_in_its_own_loop(environment):
    assert len(EXAMPLE.read_text().splitlines()) < 60
    with running(environment, str(EXAMPLE)) as example:
        example.titled("Knock it down")
        example.xdotool("key space sleep 0.5 key Escape")
        example.ends_well()
