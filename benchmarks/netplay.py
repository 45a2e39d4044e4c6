"""Rollback netplay: the cost of the worst frame, and a long match between real processes.

python benchmarks/netplay.py frame
python benchmarks/netplay.py match LEVEL [--plugin MODULE:NAME] [--seconds 300]

A match has a host, a guest and a spectator who joins late, each a process. Their packets pass through a link
on 127.0.0.1 with 150 ms of round trip, jitter, reordering and 15% loss. All must end on the hash of the same
inputs played straight through. Time is counted in the host's frames, which come as fast as all can run them,
so the link is as bad on any machine.
"""

from __future__ import annotations

import argparse
import heapq
import multiprocessing
import random
import select
import socket
import statistics
import sys
import time
from typing import Any

from polhode.ecs import App, RigidBody, Transform
from polhode.game import Controls, GamePlugin, Input, load_app
from polhode.game.cli.options import load_plugins
from polhode.game.netplay import Online
from polhode.geometry import Box, Plane
from polhode.systems import Collider

LOCAL, CODE = "127.0.0.1", "benchmark"
ROLES = ("host", "guest", "spectator")
SLACK = 2  # frames by which a peer may run ahead of the slowest
ROUND_TRIP, JITTER, LOSS = 0.15, 0.4, 0.15  # s; a share of each way's time; a share of the packets
ACTIONS = {"move_x": (-1, 0, 1), "move_y": (-1, 0, 1, 1), "jump": (0, 0, 1), "fire": (0, 1)}


def arena() -> App:
    app = App(GamePlugin())
    app.world.settings.sleep = False
    app.world.spawn(Collider(Plane()))
    for k in range(500):
        place = (k // 4 % 25 * 1.5, 0.5 + k % 4, k // 100 * 1.5)
        app.world.spawn(Transform(place), RigidBody(), Collider(Box(1)))
    return app


def worst_frame(name: str, app: App) -> None:
    app.tick(30)
    rollbacks, plain = [], []
    for _ in range(60):
        start = app.snapshot()
        began = time.perf_counter()
        app.tick(9)
        middle = time.perf_counter()
        app.restore(start)
        for _ in range(8):
            app.tick()
            state = app.snapshot()
        assert state.hash
        rollbacks.append(time.perf_counter() - middle)
        plain.append(middle - began)
    worst, nine = (1000 * statistics.median(each) for each in (rollbacks, plain))
    print(f"{name}: {worst:.2f} ms, which is {worst / nine:.2f} times nine plain ticks ({nine:.2f} ms)")


def peer(options: argparse.Namespace, role: str, pipe: Any, clocks: Any) -> None:
    app, last = load_app(options.level, *load_plugins(options.plugin)), round(options.seconds * 60)
    inputs, hashes, chance = {}, {}, random.Random(role)

    def log(_: App) -> None:
        inputs[app.world.tick - 1] = [app.world.resource(Input).all_of(player) for player in (1, 2)]
        if app.world.tick == last:
            hashes[last] = app.hash()

    app.after_tick.append(log)
    app.prepare(everything=False)
    timeout = 600.0  # the others may still be starting
    if role == "host":
        online = Online(app, host=f"{LOCAL}:0", code=CODE, timeout=timeout)
        pipe.send(online.port)
    else:
        address = f"{LOCAL}:{pipe.recv()}"
        online = Online(app, join=address, code=CODE, spectate=role == "spectator", timeout=timeout)
    first, told, frames, again = app.world.tick, False, 0, 0
    own = ROLES.index(role)
    clocks[own] = max(clocks[0], 0)
    with online:
        while not (told and pipe.poll()):
            if clocks[own] > min(clock for clock in clocks if clock >= 0) + SLACK and clocks[1] >= 0:
                time.sleep(0.001)
                continue
            if online.local_players and chance.random() < 0.1:
                action = chance.choice(list(ACTIONS))
                Controls.of(app).set(action, chance.choice(ACTIONS[action]), player=online.local_players[0])
            online.advance(1 / 60)
            frames, again = frames + 1, again + online.session.rolled_back
            if not told and online.session.confirmed_tick >= last:
                pipe.send((hashes[last], first, frames, again, inputs if role == "host" else None))
                told = True
            clocks[own] += 1
            time.sleep(0 if clocks[1] >= 0 else 1 / 60)


def match(options: argparse.Namespace) -> bool:
    context, pipes, processes = multiprocessing.get_context("spawn"), {}, []
    clocks = context.RawArray("q", [-1] * len(ROLES))  # the frames of each, once it has joined
    for role in ROLES:
        pipes[role], theirs = context.Pipe()
        processes.append(context.Process(target=peer, args=(options, role, theirs, clocks), daemon=True))
        processes[-1].start()
    host = (LOCAL, pipes["host"].recv())
    relays = {role: socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for role in ("guest", "spectator")}
    for relay in relays.values():
        relay.bind((LOCAL, 0))
    pipes["guest"].send(relays["guest"].getsockname()[1])
    late: float | None = options.seconds / 2
    chance, flying, guests, results = random.Random(0), [], {}, {}
    while len(results) < len(pipes):
        if not all(process.is_alive() for process in processes):
            return False
        now = clocks[0] / 60
        if late and now > late:
            pipes["spectator"].send(relays["spectator"].getsockname()[1])
            late = None
        for relay in select.select(list(relays.values()), [], [], 0.001)[0]:
            packet, source = relay.recvfrom(2048)
            target = guests[relay] if source == host else host
            guests.setdefault(relay, source)
            if chance.random() >= LOSS:
                delay = ROUND_TRIP / 2 * chance.uniform(1 - JITTER, 1 + JITTER)
                heapq.heappush(flying, (now + delay, chance.random(), relay, packet, target))
        while flying and flying[0][0] <= now:
            _, _, relay, packet, target = heapq.heappop(flying)
            relay.sendto(packet, target)
        results |= {role: pipe.recv() for role, pipe in pipes.items() if pipe.poll()}
    for pipe in pipes.values():
        pipe.send("stop")
    app = load_app(options.level, *load_plugins(options.plugin))
    for tick in range(round(options.seconds * 60)):
        for player, actions in enumerate(results["host"][-1][tick], 1):
            Controls.of(app).assign(player, actions)
        app.tick()
    print(f"straight through: {app.hash()} at tick {app.world.tick}")
    for role, (final, first, frames, again, _) in results.items():
        print(f"{role}: {final}; from tick {first}, in {frames} frames, with {again} ticks run again")
    return all(result[0] == app.hash() for result in results.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["frame", "match"])
    parser.add_argument("level", nargs="?", default="rally")
    parser.add_argument("--plugin", action="append")
    parser.add_argument("--seconds", type=float, default=300, help="simulated")
    options = parser.parse_args()
    if options.what == "match":
        sys.exit(0 if match(options) else "the peers did not all end on that hash")
    worst_frame("marble", load_app("marble"))
    worst_frame("500 crates, all awake", arena())


if __name__ == "__main__":
    main()
