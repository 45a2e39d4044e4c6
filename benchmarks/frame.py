"""Python's share of a frame, drawing and ticks aside: camera, interpolation, batches, effects and HUD.

Run with `python benchmarks/frame.py`. It needs no OpenGL.
"""

from __future__ import annotations

import statistics
import time

from polhode.ecs import App, RigidBody, Transform
from polhode.game import GamePlugin
from polhode.game._window._hud import draw_status
from polhode.geometry import Box, Plane, Sphere
from polhode.systems import Collider, Wind
from polhode.systems.render import Canvas, DebugOverlay
from polhode.systems.render._scene import Scene

BODIES = 5000
FRAMES = 60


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


if __name__ == "__main__":
    main()
