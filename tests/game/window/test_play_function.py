"""`play`, on a window that nobody sees, and the example that is built on it."""

import itertools
import runpy
import threading
from pathlib import Path

import pytest

from polhode.game import Controls, Input, InputScript, Outcome, Recorder, Replay, load_app, play
from polhode.game.netplay import Online

FOLDER = Path(__file__).parents[3] / "examples" / "brawler"
LEVEL = FOLDER / "brawler.yaml"


@pytest.fixture(scope="module")
def brawler():
    return runpy.run_path(str(FOLDER / "brawler.py"))


@pytest.fixture
def pygame(gl, monkeypatch):
    import pygame

    from polhode.systems.render import display

    monkeypatch.setenv("SDL_VIDEODRIVER", pygame.display.get_driver())
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setattr(display, "_UNSEEN_DRIVERS", ())
    return pygame


def press(pygame, name):
    for kind in (pygame.KEYDOWN, pygame.KEYUP):
        pygame.event.post(pygame.event.Event(kind, key=0, scancode=getattr(pygame, f"KSCAN_{name}")))


def test_the_brawler_is_short_and_its_replay_verifies(brawler, tmp_path):
    assert sum(len(path.read_text().splitlines()) for path in (LEVEL, FOLDER / "brawler.py")) < 80
    app = load_app(LEVEL, brawler["Brawler"]())
    throws = [{"at": 0.5 + 1.5 * n, "tap": "fire", "player": 1 if n == 1 else 2} for n in range(6)]
    Controls.of(app).play(InputScript(throws))
    with Recorder(app, tmp_path / "match.replay"):
        app.tick(600)
    assert [app.world[name][brawler["Fighter"]].score for name in ("red", "blue")] == [1, 5]
    assert app.world.resource(Outcome).reason == "Blue wins"
    assert Replay.read(tmp_path / "match.replay").verify(brawler["Brawler"](), rewind_every=50).exact


def test_play_draws_the_hud_sounds_events_and_records(pygame, brawler, tmp_path, monkeypatch):
    frames, played = itertools.count(), []

    class Sound(pygame.mixer.Sound):
        def __init__(self, file):
            super().__init__(file)
            self.name = file.name

        def play(self):
            if channel := super().play():
                played.append(self.name)
            return channel

    monkeypatch.setattr(pygame.mixer, "Sound", Sound)

    def hud(canvas, world):
        if not next(frames):
            assert not played
            press(pygame, "RSHIFT")
        if "hit.wav" in played:
            assert world["blue"][brawler["Fighter"]].score == 1
            pygame.event.post(pygame.event.Event(pygame.QUIT))
        assert world.tick < 600

    sounds, path = (
        {brawler["Noise"]: lambda noise: FOLDER / noise.file, "impact": None},
        tmp_path / "a.replay",
    )
    play(LEVEL, brawler["Brawler"](), hud=hud, sounds=sounds, record=path, size=(96, 54), quality="low")
    assert played == ["zap.wav", "hit.wav"]
    assert Replay.read(path).verify(brawler["Brawler"]()).exact


def test_a_ticker_runs_the_ticks_and_gets_its_local_players_keys(pygame, brawler):
    seen = []

    class Session:
        local_players = (2,)

        def __init__(self, app):
            self.app = app

        def advance(self, seconds):
            frame, world = self.app.advance(1 / 60), self.app.world
            seen.append((world.tick, world.resource(Input).held("fire", 2)))
            for name in ("F", "R", "P") if world.tick == 1 else ():
                press(pygame, name)
            if world.tick == 3:
                pygame.event.post(pygame.event.Event(pygame.QUIT))
            return frame

        def close(self):
            seen.append("closed")

    play(LEVEL, brawler["Brawler"](), ticker=Session, size=(96, 54), quality="low", mute=True)
    assert seen == [(1, False), (2, True), (3, False), "closed"]


@pytest.mark.parametrize(
    ("sounds", "told"), [({"boom": None}, "no kind of Event"), ({"won": "x.wav"}, "no file")]
)
def test_a_bad_sound_is_refused_before_the_window_opens(sounds, told):
    with pytest.raises(ValueError, match=told):
        play("yard", sounds=sounds)


@pytest.mark.parametrize("spectate", [False, True])
def test_play_joins_a_match(pygame, brawler, tmp_path, spectate):
    seen, frames, done = [], itertools.count(), threading.Event()

    def hud(canvas, world):
        if not next(frames):
            press(pygame, "F")
        if any(seen) or world.tick > (10 if spectate else 300):
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    def serve():
        while not done.wait(1 / 60):
            host.advance(1 / 60)

    path, app = tmp_path / "a.replay", load_app(LEVEL, brawler["Brawler"]())
    app.after_tick.append(lambda _: seen.append(app.world.resource(Input).held("fire", 2)))
    with Online(app, host="127.0.0.1:0", start_with=2 - spectate, timeout=60) as host:
        (thread := threading.Thread(target=serve)).start()
        try:
            match = {"join": f"127.0.0.1:{host.port}", "code": host.code, "spectate": spectate}
            play(LEVEL, brawler["Brawler"](), hud=hud, record=path, size=(96, 54), quality="low", **match)
        finally:
            done.set()
            thread.join()
    assert any(seen) != spectate and Replay.read(path).verify(brawler["Brawler"]()).exact
