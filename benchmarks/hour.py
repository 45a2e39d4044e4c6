"""Plays a simulated hour of a game that keeps making and dropping things, with rewind and recording on.

A system streams terrain, and throws named bodies of new shapes, on new layers and some on joints. The loop
pushes the player ten times a second, and rewinds now and then. The exit status is 1 unless, after the first
sixth of the run, the time for a tick stays flat and memory grows by no more than the recording's file.
"""

from __future__ import annotations

import argparse
import gc
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from polhode.ecs import App, ForceAccumulator, Plugin, Random, Resource, RigidBody, Stage, Transform, World
from polhode.game import Controls, InputPlugin, Recorder, Replay, Rewind
from polhode.geometry import Box, Heightfield, Hull, Sphere
from polhode.systems import Collider, Joint, PhysicsPlugin, Wind, cast_ray

_RATE = 60  # ticks a second
_PERIODS = 6
_CHUNKS, _BODIES = 4, 40  # alive at a time
_CHUNK_SIZE = 10.0  # m
_SLOWER = 1.25  # the last period's time for a tick over the second's, beyond which it is not flat


class Churn(Resource):
    random: Random = Random(1)


def stream_terrain(world: World) -> None:
    if world.tick % _RATE:
        return
    churn, number = world.resource(Churn), world.tick // _RATE
    if number >= _CHUNKS:
        world[f"chunk {number - _CHUNKS}"].despawn()
    ground = Collider(
        Heightfield(churn.random.uniform(0, 0.5, (17, 17)), _CHUNK_SIZE), layer=f"chunk {number}"
    )
    place = Transform((_CHUNK_SIZE * (number % _CHUNKS), 0, 0))
    world.spawn(place, ground, name=f"chunk {number}")


def throw_bodies(world: World) -> None:
    if world.tick % 6:
        return
    churn, number = world.resource(Churn), world.tick // 6
    random = churn.random
    if number >= _BODIES:
        world[f"body {number - _BODIES}"].despawn()
    if number % 10 == 0:
        shape = Hull(random.uniform(-0.5, 0.5, (10, 3)))
    else:
        shape = Box(random.uniform(0.3, 0.8, 3)) if number % 2 else Sphere(random.uniform(0.2, 0.4))
    position = random.uniform((-3, 2, -3), (_CHUNK_SIZE * (_CHUNKS - 1) + 3, 3, 3))
    collider = Collider(shape, layer=f"team {number // 4}")
    body = world.spawn(Transform(position), RigidBody(), collider, name=f"body {number}")
    if number % 5 == 0:
        anchor = (position[0] + 1, position[1] + 1, position[2])
        world.spawn(Joint("ball", b=body, anchor=anchor), name=f"joint {number}")


class Game(Plugin):
    def build(self, app: App) -> None:
        for plugin in (PhysicsPlugin(), InputPlugin()):
            app.add_plugin(plugin)
        app.world.add_resource(Churn())
        for system in (stream_terrain, throw_bodies):
            app.add_system(Stage.GAMEPLAY, system)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="simulated")
    parser.add_argument("--verify", action="store_true", help="also play the recording back")
    options = parser.parse_args()
    app, random, process = App(Game()), Random(2), psutil.Process()
    world, controls = app.world, Controls.of(app)
    world.spawn(Wind(velocity=(2, 0, 0)))
    player = world.spawn(Transform((0, 20, 0)), RigidBody(gravity_scale=0, linear_damping=1), name="player")
    app.prepare()
    period, frames, rows = round(options.minutes * 60 * _RATE / _PERIODS), 0, []
    print("minute  ms a tick  memory, MB  file, MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hour.replay")
        with Rewind(app, seconds=10) as rewind, Recorder(app, path):
            for stop in range(period, _PERIODS * period + 1, period):
                means = []
                while world.tick < stop:
                    started = time.process_time()
                    for _ in range(_RATE // 6):
                        player[ForceAccumulator].apply(random.direction())
                        controls.set("move_x", random.integers(-1, 2))
                        app.tick(6)
                        cast_ray(world, (0, 9, 0), (0, -1, 0))
                    frames += _RATE
                    if frames % (30 * _RATE) == 0:
                        rewind.rewind(2 * _RATE)
                    means.append((time.process_time() - started) / _RATE)
                gc.collect()
                rows.append(
                    (
                        1e3 * statistics.median(means),
                        process.memory_info().rss / 1e6,
                        path.stat().st_size / 1e6,
                    )
                )
                print(f"{world.time / 60:6.1f}", *(f"{value:10.2f}" for value in rows[-1]), flush=True)
        print(f"the finished file has {path.stat().st_size / 1e6:.1f} MB")
        exact = not options.verify or Replay.read(path).verify(app=App(Game())).exact
    slower, grown, written = rows[-1][0] / rows[1][0], rows[-1][1] - rows[0][1], rows[-1][2] - rows[0][2]
    print(
        f"a tick takes {slower:.2f} times as long; memory grew by {grown:.1f} MB, the file by {written:.1f}"
    )
    if not exact:
        print("the recording does not replay exactly")
    return int(slower > _SLOWER or grown > written or not exact)


if __name__ == "__main__":
    sys.exit(main())
