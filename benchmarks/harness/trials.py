"""Runs levels on any engine, in a process of its own, and brings back what happened."""

from __future__ import annotations

import math
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from polhode import geometry

from .engines import DT, Body, Job, Pivot
from .level_data import GRAVITY, Data, as_text, fixture, shape
from .peers import TITLES, python_for

_FAST = 20.0  # m/s
_MATERIAL = {"density": 1000.0, "friction": 0.5, "restitution": 0.0}
_WORLD = fixture(shape("sphere", radius=0.01), (0, 500, 0))  # what a peer's joints to the world hang on


class Trace(NamedTuple):
    """Arrays of [row, dynamic body, component]. The first row is from before the first tick."""

    position: np.ndarray
    rotation: np.ndarray
    velocity: np.ndarray
    spin: np.ndarray
    ms_per_tick: float


class Trial(NamedTuple):
    """A level, how long it runs, and what is made of its trace."""

    level: Data
    seconds: float
    judge: Callable[[Trace], Any]

    def job(self, *, every_tick: bool) -> Job:
        entities, settings = self.level["entities"], self.level["settings"]
        joints = [entity["joint"] for entity in entities if "joint" in entity]
        solids = [entity for entity in entities if "joint" not in entity] + [_WORLD] * bool(joints)
        bodies, ticks = _bodies(solids), round(self.seconds / DT)
        numbers = {entity.get("name"): number for number, entity in enumerate(solids)}  # None: the last
        pivots = [_pivot(bodies, numbers[j.get("a")], numbers[j["b"]], j) for j in joints]
        gravity, sleep = _floats(settings.get("gravity", (0, -GRAVITY, 0))), settings.get("sleep", True)
        return Job(as_text(self.level), bodies, pivots, gravity, sleep, ticks, 1 if every_tick else ticks)


def _floats(values: Any) -> tuple[float, ...]:
    return tuple(map(float, values))


def _bodies(entities: list[Data]) -> list[Body]:
    given = {id(entity["collider"]): entity["collider"] for entity in entities}
    colliders = {key: _plain(collider) for key, collider in given.items()}
    masses = {key: _mass(collider) for key, collider in colliders.items() if collider["shape"] != "mesh"}
    turns = Rotation.from_euler("xyz", [e["transform"]["rotation"] for e in entities], degrees=True).as_quat()
    bodies = []
    for entity, turn in zip(entities, turns, strict=True):
        key, rigid = id(entity["collider"]), entity.get("rigid_body")
        velocity, spin = ((rigid or {}).get(name, (0, 0, 0)) for name in ("velocity", "angular_velocity"))
        motion = map(_floats, (entity["transform"]["position"], turn, velocity, spin))
        fast = bool(np.linalg.norm(velocity) > _FAST)
        bodies.append(Body(colliders[key], 0.0 if rigid is None else masses[key], *motion, fast))
    return bodies


def _plain(collider: Data | list[Data]) -> Data:
    if isinstance(collider, list):
        return _MATERIAL | {"shape": "compound", "parts": list(map(_plain, collider))}
    return _MATERIAL | {name: np.asarray(value).tolist() for name, value in collider.items()}


def _mass(collider: Data) -> float:
    if collider["shape"] == "compound":
        return sum(map(_mass, collider["parts"]))
    sizes = {key: value for key, value in collider.items() if key not in ("shape", "position", *_MATERIAL)}
    return float(
        getattr(geometry, collider["shape"].title())(**sizes).mass_properties(collider["density"]).mass
    )


def _pivot(bodies: list[Body], a: int, b: int, joint: Data) -> Pivot:
    anchor, swing = joint["anchor"], joint.get("swing_limit")
    in_a, in_b = (
        Rotation.from_quat(end.quaternion).apply(np.subtract(anchor, end.position), inverse=True)
        for end in (bodies[a], bodies[b])
    )
    return Pivot(a, b, _floats(anchor), _floats(in_a), _floats(in_b), swing and math.radians(swing))


def run_jobs(engine: str, jobs: Sequence[Job], threads: int = 1) -> list[Trace | None]:
    """A trace for each job, or None where it is beyond the engine's binding."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "jobs").write_bytes(pickle.dumps(jobs))
        command = [python_for(engine), "-m", "harness.engines", engine, str(threads), folder]
        done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{TITLES[engine]} stopped with status {done.returncode}:\n{done.stderr}")
        return [_read(folder / f"{number}.npz") for number in range(len(jobs))]


def _read(path: Path) -> Trace | None:
    if not path.exists():
        return None
    with np.load(path) as arrays:
        return Trace(*np.split(arrays["states"], [3, 7, 10], axis=-1), float(arrays["ms"]))
