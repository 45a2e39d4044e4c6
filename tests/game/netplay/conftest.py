import heapq
import itertools
import random
import runpy
from pathlib import Path

import pytest

from polhode.game import Controls, Input, load_app
from polhode.game.netplay import GuestSession, HostSession, SessionError

BRAWLER = Path(__file__).parents[3] / "examples" / "brawler"
CODE = "open sesame"


@pytest.fixture(scope="session")
def brawler():
    return runpy.run_path(str(BRAWLER / "brawler.py"))


@pytest.fixture
def new_app(brawler):
    return lambda **options: load_app(BRAWLER / "brawler.yaml", brawler["Brawler"](), **options)


class Peer:
    """A session, a player who mashes keys, and a log of each tick as it was last run."""

    def __init__(self, name, session, clock):
        self.name, self.session, self.app, self.clock = name, session, session.app, clock
        self.chance, self.frames, self.error, self.inputs, self.states = random.Random(name), [], None, {}, {}
        self.mashing = True
        self.app.after_tick.append(self._log)

    def _log(self, app):
        tick = app.world.tick
        self.inputs[tick - 1] = [app.world.resource(Input).all_of(player) for player in range(1, 5)]
        if tick % 20 == 0:
            self.states[tick] = app.snapshot()

    def frame(self):
        if self.mashing and self.session.player and self.chance.random() < 0.2:
            action = self.chance.choice(["move_x", "move_y", "jump", "fire"])
            value = self.chance.choice([0, 1, -0.5] if "move" in action else [0, 1])
            Controls.of(self.app).set(action, value, player=self.session.player)
        try:
            self.frames.append(self.session.advance(self.clock / 60))
        except SessionError as error:
            self.error = self.error or str(error)


class Network:
    """Delays, reorders, repeats and loses packets, by a seed."""

    def __init__(self, new_app, seed=0, trip=0.15, loss=0.15, **options):
        self.new_app, self.chance, self.trip, self.loss = new_app, random.Random(seed), trip, loss
        self.now, self.flying, self.order, self.log, self.cut = 0.0, [], itertools.count(), [], set()
        self.peers = {"host": Peer("host", HostSession(new_app(), CODE, **options), 1.0)}
        self.host = self.peers["host"]

    def join(self, name, *, app=None, code=CODE, clock=1.0, **options):
        session = GuestSession(app or self.new_app(), code, "host", **options)
        self.peers[name] = Peer(name, session, clock)
        return self.peers[name]

    def run(self, frames):
        for _ in range(frames):
            self.now += 1 / 60
            while self.flying and self.flying[0][0] <= self.now:
                _, _, packet, source, target = heapq.heappop(self.flying)
                if target in self.peers and not {source, target} & self.cut:
                    self.peers[target].session.receive(packet, source)
            for name, peer in self.peers.items():
                peer.frame()
                for packet, target in peer.session.outgoing():
                    self.log.append((packet, name, target))
                    for _ in range(
                        0 if self.chance.random() < self.loss else 1 + (self.chance.random() < 0.02)
                    ):
                        due = self.now + self.trip / 2 * self.chance.uniform(0.6, 1.4)
                        heapq.heappush(self.flying, (due, next(self.order), packet, name, target))

    def straight(self, ticks):
        """A new app that has played the host's inputs with no session, and all of its events."""
        app, frames = self.new_app(), []
        for tick in range(ticks):
            for player, actions in enumerate(self.host.inputs[tick], 1):
                Controls.of(app).assign(player, actions)
            frames.append(app.advance(1 / 60))
        return app, frames

    def agree(self, *names):
        """Asserts that they agree on the latest logged tick that all have confirmed, and returns it."""
        peers = [self.peers[name] for name in ("host", *names)]
        assert [peer.error for peer in peers] == [None] * len(peers)
        tick = min(peer.session.confirmed_tick for peer in peers) // 20 * 20
        assert {peer.states[tick].hash for peer in peers} == {self.straight(tick)[0].hash()}
        return tick


@pytest.fixture
def network(new_app):
    return lambda **options: Network(options.pop("new_app", new_app), **options)
