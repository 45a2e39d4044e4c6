"""A hundred cars that drive in curves over a rolling mesh, on one thread, beside Jolt's.

python benchmarks/cars.py [polhode] [jolt]

Jolt's binding fixes its suspension and tyres, and needs a second thread, so both are timed by CPU time.
"""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

SIDE, SPACING = 10, 12.0  # cars; m
CELLS, CELL = 130, 2.0  # of the ground; m
SIZE, MASS, RADIUS = (1.7, 0.5, 4.0), 1200.0, 0.33
HUBS = [(x, z) for z in (-1.33, 1.33) for x in (-0.85, 0.85)]
THROTTLE, STEER = 0.5, 0.05
SETTLING, TIMED, ROUNDS = 60, 300, 3  # ticks, ticks, and runs of which the best counts

Run = tuple[Callable[[], object], Callable[[], np.ndarray]]  # a tick, and the cars' positions


def height(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    return 0.4 * (np.cos(x / 6) + np.cos(z / 6))


def ground() -> tuple[np.ndarray, np.ndarray]:
    x, z = (np.indices((CELLS + 1, CELLS + 1)).reshape(2, -1) - CELLS / 2) * CELL
    a = np.arange((CELLS + 1) ** 2).reshape(CELLS + 1, -1)[:-1, :-1].ravel()
    b, c, d = a + 1, a + CELLS + 1, a + CELLS + 2
    return np.stack([x, height(x, z), z], axis=1), np.r_[np.stack([a, b, c], 1), np.stack([b, d, c], 1)]


def starts() -> np.ndarray:
    x, z = (np.indices((SIDE, SIDE)).reshape(2, -1) - (SIDE - 1) / 2) * SPACING
    return np.stack([x, height(x, z) + 1, z], axis=1)


def on_polhode() -> Run:
    from polhode.ecs import App, RigidBody, Transform
    from polhode.geometry import Box, Mesh
    from polhode.systems import Collider, PhysicsPlugin, Vehicle

    app = App(PhysicsPlugin())
    app.world.spawn(Collider(Mesh(*ground())))
    for at in starts():
        vehicle = Vehicle(throttle=THROTTLE, steer=STEER)
        app.world.spawn(Transform(at), RigidBody(mass=MASS), Collider(Box(SIZE)), vehicle)
    return app.tick, lambda: np.array(app.world.query(Vehicle, Transform)[Transform].position)


def on_jolt() -> Run:
    import culverin

    world, upright = culverin.PhysicsWorld({"num_threads": 1}), (0, 0, 0, 1)
    points, triangles = ground()
    world.create_mesh_body((0, 0, 0), upright, np.float32(points), np.uint32(triangles))
    half = tuple(length / 2 for length in SIZE)
    bodies = [world.create_body(tuple(at), upright, half, culverin.SHAPE_BOX, mass=MASS) for at in starts()]
    world.step(0.0)  # carries out the commands that it has queued
    wheels = [{"pos": (x, -0.1, -z), "radius": RADIUS} for x, z in HUBS]  # its front is +z
    cars = [world.create_vehicle(body, wheels, "AWD") for body in bodies]

    def tick() -> None:
        for car in cars if world.time < 1 else ():  # the input holds, so it is left out of the timed ticks
            car.set_input(forward=THROTTLE, right=STEER)
        world.step(1 / 60)

    return tick, lambda: np.array([world.get_position(body) for body in bodies])


def measure(engine: str) -> None:
    times, driven = [], 0.0
    for _ in range(ROUNDS):
        tick, positions = {"polhode": on_polhode, "jolt": on_jolt}[engine]()
        for _ in range(SETTLING):
            tick()
        start = time.process_time()
        for _ in range(TIMED):
            tick()
        times.append((time.process_time() - start) / TIMED)
        driven = np.median(np.linalg.norm(positions() - starts(), axis=1))
    print(f"{engine:8} {1000 * min(times):.3f} ms a tick; the median car drove {driven:.0f} m")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        measure(sys.argv[2])
    else:
        from harness.peers import python_for

        for name in sys.argv[1:] or ("polhode", "jolt"):
            subprocess.run([python_for(name), __file__, "--here", name], check=True)
