"""Runs a room, and watches for what must never happen."""

from __future__ import annotations

import gc
import sys
import tracemalloc
from typing import NamedTuple

import numpy as np

from polhode.ecs import App, RigidBody, Transform
from polhode.game import load_app
from polhode.levels import Level

from .level_data import GRAVITY, as_text
from .rooms import Room

ENERGY_RISE = 0.03
"""The share by which energy may rise above its lowest so far, counted from the floor."""
IDEAL_ENERGY_ERROR = 0.01
"""The share by which an ideal room's energy may rise or fall."""
DRIVEN_FALLS = 20
"""A driven room may gain the energy of so many falls from its ceiling."""
LEAK_BYTES = 40_000
"""Less than one small array a tick over the stretch that is run again."""

_BLOWN_UP = 100  # times the speed of a fall from the ceiling, or of the fastest body at the start
_AGAIN = 300  # ticks
_LOOK_EVERY = 3  # ticks
# The interpreter keeps the last few thousand attribute names that C code has asked for.
_clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


class Fault(NamedTuple):
    kind: str
    tick: int
    detail: str

    def __str__(self) -> str:
        return f"{self.kind} at tick {self.tick}: {self.detail}"


class Watch:
    def __init__(self, room: Room) -> None:
        self.room, self.app = room, load_app(Level(as_text(room.level)))
        bodies = self.app.world.query(Transform, RigidBody)
        self.bodies = bodies.where(np.asarray(bodies[RigidBody].kind) == "dynamic")
        joints = [entity["joint"] for entity in room.level["entities"] if "joint" in entity]
        self.springs = [joint for joint in joints if joint["kind"] == "spring"]
        self.mass = np.asarray(self.bodies[RigidBody].mass)
        self.lowest = self.energy()
        weight = GRAVITY * self.mass.sum()
        # Contacts are soft, so bodies that have sunk in a little are lifted again.
        self.slack = weight * (DRIVEN_FALLS * 2 * room.half[1] if room.driven else 0.002 * room.cell)

    def energy(self) -> float:
        world, body = self.app.world, self.bodies[RigidBody]
        heights = body.world_center[:, 1] + np.nan_to_num(self.room.half[1], posinf=0)
        total = np.sum(body.kinetic_energy - self.mass * world.settings.gravity[1] * heights)
        for spring in self.springs:
            a = world[spring["a"]][Transform].position if "a" in spring else spring["anchor"]
            length = np.linalg.norm(world[spring["b"]][Transform].position - a)
            total += spring["stiffness"] * (length - spring["rest_length"]) ** 2 / 2
        return float(total)

    def look(self) -> Fault | None:
        tick, energy = self.app.world.tick, self.energy()
        if not np.isfinite(energy):
            return Fault("not a number", tick, f"the energy is {energy}")
        beyond = (np.abs(self.bodies[RigidBody].world_center) - self.room.half).max(axis=1)
        # A thin plate may lie with its middle level with the wall's surface, but no farther.
        if beyond.max() > 0.02 * self.room.cell:
            return Fault(
                "escape", tick, f"{self.bodies.names[beyond.argmax()]} is {beyond.max():.3g} m outside"
            )
        if energy > self.lowest * (1 + ENERGY_RISE) + self.slack:
            return Fault("energy", tick, f"it rose from {self.lowest:.4g} to {energy:.4g} J")
        self.lowest = min(self.lowest, energy)
        return None

    def run_to(self, tick: int) -> Fault | None:
        fault = None
        while fault is None and self.app.world.tick < tick:
            self.app.tick(min(_LOOK_EVERY, tick - self.app.world.tick))
            fault = self.look()
        return fault

    def conserve(self, seconds: float) -> Fault | None:
        """For an ideal room.

        The first velocities disagree with the joints, so it counts from the second tick.
        """
        self.app.tick(2)
        start, world = self.energy(), self.app.world
        while world.time < seconds:
            self.app.tick(_LOOK_EVERY)
            if not abs(self.energy() - start) <= IDEAL_ENERGY_ERROR * start:
                return Fault("ideal energy", world.tick, f"it went from {start:.4g} to {self.energy():.4g} J")
        return None

    def meddle(self, seconds: float, seed: int) -> Fault | None:
        """Edits masses, locks, poses and velocities in play. Only a blow-up is a fault."""
        rng, world, cell = np.random.default_rng(seed), self.app.world, self.room.cell
        bodies, fall = list(self.bodies), np.sqrt(GRAVITY * 2 * self.room.half[1])
        fastest = _BLOWN_UP * max(fall, np.abs(self.bodies[RigidBody].velocity).max())
        try:
            while world.time < seconds:
                self.app.tick(5)
                speed = np.abs(self.bodies[RigidBody].velocity).max()
                if not speed < fastest:
                    return Fault("blow-up", world.tick, f"something moves at {speed:.3g} m/s")
                entity, edit = bodies[rng.integers(len(bodies))], rng.integers(4)
                body, pose = entity[RigidBody], entity[Transform]
                if edit == 0:
                    velocity, spin = body.velocity, body.angular_velocity
                    body.mass *= 10 ** rng.uniform(-1, 1)
                    body.velocity, body.angular_velocity = velocity, spin
                elif edit == 1:
                    body.lock = [axis for axis in ("x", "y", "z", "rx", "ry", "rz") if rng.random() < 0.25]
                elif edit == 2:
                    pose.position = rng.uniform(-1, 1, 3) * (self.room.half - cell)
                    pose.rotation = rng.standard_normal(4)
                else:
                    body.velocity = rng.standard_normal(3) * fall
        except Exception as error:
            return Fault("crash", world.tick, f"{type(error).__name__}: {error}")
        return None

    def soak(self, seconds: float) -> Fault | None:
        """The first fault. The last ticks are run twice, and must end alike and keep no memory."""
        app, end = self.app, round(seconds * self.app.world.settings.tick_rate)
        try:
            if fault := self.run_to(end - _AGAIN):
                return fault
            saved = app.snapshot()
            if fault := self.run_to(end):
                return fault
            expected = app.hash()
            app.restore(saved)
            kept = _bytes_kept(app, end)
        except Exception as error:
            return Fault("crash", app.world.tick, f"{type(error).__name__}: {error}")
        if app.hash() != expected:
            return Fault("rewind", end, "the same ticks ended otherwise after a restore")
        return Fault("memory", end, f"{kept:,} bytes were kept") if kept > LEAK_BYTES else None


def _bytes_kept(app: App, end: int) -> int:
    """Buffers have grown to fit these ticks already, so whatever is still held after them is a leak."""
    app.tick()  # rebuilds what a snapshot leaves out
    tracemalloc.start()
    try:
        app.tick(end - app.world.tick)
        gc.collect()
        _clear_caches()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
