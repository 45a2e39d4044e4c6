"""Python's share of a frame, drawing and ticks aside: camera, interpolation, batches, effects and HUD.
Then the tick of each bundled game, on one thread, as its inputs win it.

Run with `python benchmarks/frame.py`. It needs no OpenGL.
"""

from __future__ import annotations

import statistics
import time
from pathlib import Path

from polhode.ecs import App, RigidBody, Transform
from polhode.game import Controls, GamePlugin, InputScript, Outcome, load_app
from polhode.game.window.hud import draw_status
from polhode.geometry import Box, Plane, Sphere
from polhode.levels import bundled_levels
from polhode.systems import Collider, Wind
from polhode.systems.render import Canvas, ChangeTracker, DebugOverlay
from polhode.systems.render.scene.gathering import Scene

BODIES = 5000
FRAMES = 60
ROUNDS = 3  # a game is the same each time, so each tick counts with its best time
LONGEST_GAME = 150  # s


def milliseconds(app: App, overlay: DebugOverlay, *, spawning: bool = False) -> float:
    world, scene, times = app.world, Scene(app.world), []
    for frame in range(FRAMES):
        app.tick()
        if spawning:
            world.spawn(Transform(position=(-5, 2 * frame, 0)), RigidBody(), Collider(Sphere(0.5)))
        start = time.thread_time()
        scene.picture(scene.camera.view(world, 1 / 60, alpha=0.5), 0.5, overlay)
        draw_status(Canvas((1280, 720)), "Benchmark", world, world.time)
        times.append(time.thread_time() - start)
    return 1000 * statistics.median(times)


def tick_times(level: Path) -> list[float]:
    """In ms, until the game is decided."""
    app, times = load_app(level), []
    app.prepare()
    Controls.of(app).play(InputScript.read(level.with_suffix(".inputs.yaml")))
    while app.world.resource(Outcome).result is None and app.world.time < LONGEST_GAME:
        start = time.thread_time()
        app.tick()
        times.append(1000 * (time.thread_time() - start))
    return times


def print_levels() -> None:
    print("ms a tick       mean  worst second  worst tick")
    for name, level in bundled_levels().items():
        if level.with_suffix(".inputs.yaml").exists():
            times = [min(each) for each in zip(*(tick_times(level) for _ in range(ROUNDS)), strict=True)]
            second = max(statistics.fmean(times[start : start + 60]) for start in range(len(times) - 59))
            print(f"  {name:12}{statistics.fmean(times):6.2f}{second:14.2f}{max(times):12.2f}")


def print_sync() -> None:
    app = load_app("siege")
    app.tick(180)
    tracker = ChangeTracker(app.world)
    tracker.changes()
    start = time.thread_time()
    for _ in range(1000):
        tracker.changes(0.5)
    print(f"Finding the changes in siege, asleep: {time.thread_time() - start:.3f} ms")


def main() -> None:
    app = App(GamePlugin())
    app.world.spawn(Collider(Plane()), Wind(velocity=(5, 0, 0)))
    for i in range(BODIES):
        position = (i % 25 * 2, 60 + i // 625 * 2, i // 25 % 25 * 2)
        shape = Box(1) if i % 2 else Sphere(0.5)
        app.world.spawn(Transform(position=position), RigidBody(angular_velocity=(1, 2, 0)), Collider(shape))
    print(f"{BODIES:,} moving bodies, median ms a frame")
    print(f"  plain                  {milliseconds(app, DebugOverlay()):6.2f}")
    print(f"  a spawn in each frame  {milliseconds(app, DebugOverlay(), spawning=True):6.2f}")
    print(f"  every overlay layer    {milliseconds(app, DebugOverlay(*DebugOverlay.LAYERS)):6.2f}")
    print_sync()
    print_levels()


if __name__ == "__main__":
    main()
