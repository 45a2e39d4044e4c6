"""Pilots that win the bundled levels. tools/record.py flies them, and keeps what they press.

Each looks at the world and presses whole keys, ten times a second, as a person might. So it still wins
when the physics changes in its last bits, and it shows that a keyboard is enough.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from polhode.ecs import App, Entity, RigidBody, Transform, World
from polhode.game import Cannon, Controls, Gate, Gyro, Outcome, Target
from polhode.systems import Character

Keys = dict[str, int]
Pilot = Iterator[Keys]

REACTION = 0.1  # s from one look to the next
PATIENCE = 150.0  # s


def fly(app: App, pilot: Pilot) -> list[Keys]:
    """Play until the game is decided. Returns the entries of an inputs file that plays the same."""
    world, controls = app.world, Controls.of(app)
    entries: list[Keys] = []
    held: Keys = {}
    while world.resource(Outcome).result is None and world.time < PATIENCE:
        keys = next(pilot, {})
        changes = {name: keys.get(name, 0) for name in held | keys if keys.get(name, 0) != held.get(name, 0)}
        for name, value in changes.items():
            controls.set(name, value, tick=world.tick)
        entries += [{"tick": world.tick, **changes}] if changes else []
        held = keys
        app.tick(round(REACTION / world.dt))
    return entries


def key(push: float, slack: float) -> int:
    return 0 if abs(push) < slack else 1 if push > 0 else -1


def place(entity: Entity) -> np.ndarray:
    return np.array(entity[Transform].position)


def motion(entity: Entity) -> np.ndarray:
    return np.array(entity[RigidBody].velocity)


def capped(vector: np.ndarray, most: float) -> np.ndarray:
    return vector * min(1.0, most / (math.hypot(*vector) or 1.0))


def steer(push: ArrayLike, slack: float) -> Keys:
    """The keys nearest to a push along x and z, for a camera that looks along −z."""
    x, z = np.asarray(push)
    slack = max(slack, 0.4 * math.hypot(x, z))
    return {"move_x": key(x, slack), "move_y": key(-z, slack)}


def wait(seconds: float, **keys: int) -> Pilot:
    for _ in range(round(seconds / REACTION)):
        yield keys


def marble(world: World) -> Pilot:
    ball, ferry = world["marble"], world["ferry"]

    def toward(x: float, z: float, speed: float, carried: ArrayLike = (0, 0)) -> Keys:
        wanted = capped(1.8 * (np.array([x, z]) - place(ball)[::2]), speed) + carried
        return steer(wanted - motion(ball)[::2], 0.3)

    def roll(x: float, z: float, speed: float, near: float = 1.5) -> Pilot:
        while math.dist(place(ball)[::2], (x, z)) > near:
            yield toward(x, z, speed)

    def fetch(name: str, speed: float) -> Pilot:
        gem = next((entity for entity in world if entity.name == name), None)
        while gem and gem.alive:
            x, _, z = place(gem)
            yield toward(x, z, speed)

    yield from wait(0.5)
    yield from fetch("gem_1", 6)
    yield from roll(0, -22, 6)
    yield from fetch("gem_2", 3.5)
    yield from roll(2.5, -33.5, 3.5)
    yield from fetch("gem_3", 3.5)
    yield from roll(10, -38, 3)
    for z in range(-43, -68, -3):
        yield from roll(10, z, 4.5, 2.2 if z != -55 else 0.7)
    yield from fetch("gem_4", 3)
    while not (place(ferry)[2] > -72.7 and motion(ferry)[2] > 0):  # it is just coming in
        yield toward(10, -68.8, 3)
    while place(ferry)[2] > -79.3:
        x, _, z = place(ferry)
        yield toward(x, z, 4, motion(ferry)[::2])
    yield from roll(3, -85, 4.5)
    yield from fetch("gem_6", 4.5)
    yield from roll(3, -98, 4.5)
    yield from roll(3, -130, 7.5)


def lander(world: World) -> Pilot:
    craft, pad = world["lander"], place(world["pad"])

    def cruise(point: np.ndarray, speed: float, climb: float) -> Keys:
        gap, velocity = point - place(craft), motion(craft)
        keys = steer(capped(0.6 * gap[::2], speed) - velocity[::2], 0.4)
        return keys | {"jump": int(velocity[1] < np.clip(0.8 * gap[1], -climb, climb))}

    yield from wait(0.5)
    yield from wait(1.2, jump=1)
    for point in [place(world[f"fuel_{number}"]) for number in (1, 2, 3)]:
        while place(craft)[2] > point[2] + 3:
            yield cruise(point + np.array([0, 0, -3]), 7, 4)
    while math.dist(place(craft)[::2], pad[::2]) > 2.5:
        yield cruise(pad + np.array([0, 5, 0]), 5, 2)
    while place(craft)[1] > pad[1] + 2.3:
        yield cruise(pad, 2, 1)


def siege(world: World) -> Pilot:
    gun = world["cannon"]
    cannon, gravity = gun[Cannon], -world.settings.gravity[1]

    def shoot(point: np.ndarray) -> Pilot:
        x, rise, z = point - place(gun)
        reach, square = math.hypot(x, z), cannon.speed**2
        root = math.sqrt(square**2 - gravity * (gravity * reach**2 + 2 * rise * square))
        aim = np.array([math.atan2(-x, -z), math.atan2(square - root, gravity * reach)])
        step = cannon.turn_speed * REACTION
        while (error := np.abs(gap := aim - (cannon.yaw, cannon.pitch)).max()) > step / 5:
            slack = step * 0.6 if error > step else step / 6
            yield {"move_x": key(-gap[0], slack), "move_y": key(gap[1], slack), "brake": int(error <= step)}
        yield {"jump": 1}

    def highest_standing() -> np.ndarray:
        stones = world.query(Target, Transform)
        standing = np.array(stones[Transform].position)[~np.array(stones[Target].down)]
        x, _, z = standing[standing[:, 1].argmax()]
        return np.array([x, 2.0, z])

    yield from wait(0.5)
    for name in ("west_tower", "east_tower", "keep"):
        x, _, z = place(world[name])
        yield from shoot(np.array([x, 2.5, z + 2]))
        yield from wait(1.0)
    while cannon.shots:
        yield from wait(6)
        yield from shoot(highest_standing())


def tumble(world: World) -> Pilot:
    handle, port = world["handle"], world["port"]
    body, inward = handle[RigidBody], np.array(port[Transform].matrix[:, 1])

    def turn(about: np.ndarray, slack: float) -> Keys:
        slack = max(slack, 0.4 * math.hypot(*about))
        return {
            "move_y": key(about[0], slack),
            "move_x": key(-about[1], slack),
            "turn": key(-about[2], slack),
        }

    def point(way: np.ndarray) -> Pilot:
        way = way / math.hypot(*way)
        while math.dist(tip := handle[Transform].matrix[:, 1], way) > 0.06:
            about = np.cross(tip, way)
            about *= math.dist(tip, way) / math.hypot(*about)
            yield turn(about - np.array(body.angular_velocity) / 5, 0.025)

    def stop() -> Pilot:
        while math.hypot(*motion(handle)) > 0.01:
            yield {"brake": 1}

    def go(goal: np.ndarray, speed: float) -> Pilot:
        yield from point(goal - place(handle))
        while (goal - place(handle)) @ (velocity := motion(handle)) >= math.hypot(*velocity) ** 3 / 5:
            yield {"jump": int(math.hypot(*velocity) < speed)}
        yield from stop()

    yield from wait(5)  # long enough to see it flip, and flip back
    while math.hypot(*body.angular_velocity) > handle[Gyro].max_spin:
        yield turn(-np.array(body.angular_momentum), 0)
    yield from wait(0.5)
    yield from go(place(port) - 7 * inward, 4)
    yield from go(place(port) - 2 * inward, 1.5)


def playground(world: World) -> Pilot:
    player = world["player"]
    character = player[Character]

    def gap(x: float, z: float) -> np.ndarray:
        return np.array([x, z]) - place(player)[::2]

    def walk(x: float, z: float, **keys: int) -> Pilot:
        while math.hypot(*gap(x, z)) > 0.45:
            yield steer(gap(x, z), 0.25) | keys

    def hop(x: float, z: float) -> Pilot:
        yield steer(gap(x, z), 0.25) | {"jump": 1}
        while not character.grounded:
            yield steer(gap(x, z) - 0.1 * np.array(character.velocity)[::2], 0.3)

    yield from wait(0.5)
    yield from walk(0, -29.5)
    yield from walk(0, -34, brake=1)
    for x, z in ((0, -37), (-1, -39.5), (-1, -49), (0, -52), (0, -67)):
        yield from walk(x, z)
    for number in (1, 2, 3, 4):
        x, _, z = place(world[f"raft_{number}"])
        yield from hop(x, z)
        yield from walk(x, z - 0.4, brake=1)
    yield from hop(-0.5, -83.5)
    yield from walk(0, -87)


def rally(world: World) -> Pilot:
    """Pure pursuit of a curve through the gates, at the speed that its bends allow."""
    car = world["red"]
    gates = [place(gate)[::2] for gate in sorted(world.query(Gate), key=lambda gate: gate[Gate].order)]
    curve = CubicSpline(range(len(gates) + 1), [*gates, gates[0]], bc_type="periodic")
    along = np.linspace(0, len(gates), 600, endpoint=False)  # about a metre apart
    line, (dx, dz), (ddx, ddz) = curve(along), curve(along, 1).T, curve(along, 2).T
    radius = np.hypot(dx, dz) ** 3 / np.abs(dx * ddz - dz * ddx)
    grip = np.where((along > 5.5) & (along < 9), 4.5, 7.5)  # m/s², with less on the snow
    limit, ahead = np.minimum(np.sqrt(grip * radius), 27), np.arange(50)
    while True:
        here, speed = place(car)[::2], math.hypot(*motion(car))
        nearest = int(np.hypot(*(line - here).T).argmin())
        aim = line[(nearest + 7 + int(0.45 * speed)) % len(line)] - here
        right, _, back = np.array(car[Transform].matrix)[::2].T @ aim
        error = math.atan2(right, -back) + 0.22 * car[RigidBody].angular_velocity[1]
        wanted = np.sqrt(limit[(nearest + ahead) % len(line)] ** 2 + 2 * 4.5 * ahead).min()
        yield {"move_x": key(error, 0.04), "move_y": 1 if speed < wanted else key(wanted - speed, 1.5)}


PILOTS: dict[str, Callable[[World], Pilot]] = {
    pilot.__name__: pilot for pilot in (marble, lander, siege, tumble, playground, rally)
}
