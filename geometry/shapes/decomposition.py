"""Cutting a mesh into convex pieces, so that it collides as drawn when it moves."""

from __future__ import annotations

import contextlib
import json
import sys
import threading
import time
from concurrent.futures import Future, wait
from pathlib import Path

import numpy as np

from ...kernels import cache_folder, write_cache_entry
from ..mass.properties import exact_sum
from ..mass.surface import Surface, counted, split_by
from ..mass.triangles import box_around, inner, longest_side, signed_volumes
from ..values.validation import Floats, Indices
from ..values.value import digest
from .hull import Hull
from .quickhull import quickhull

# A shallower search than CoACD's default, which is many times slower for a few pieces fewer.
_COACD = {"threshold": 0.03, "resolution": 1000, "mcts_nodes": 10, "mcts_iterations": 30, "mcts_max_depth": 2}
_CONVEX = 1e-4  # the share of its hull's volume that a shell may lack and still be convex
_FEW_CORNERS = 64  # a piece with no more keeps them all
_MOST_CORNERS = 256  # contact costs grow with corners; a ball of this many is within about 2% of round
_CLOSE_ENOUGH = 1e-3  # of a piece's size: a corner that sticks out less is not worth its cost
_PROGRESS_PERIOD = 5.0  # s


def decompose(vertices: Floats, surface: Surface) -> tuple[Hull, ...]:
    """Each convex shell is a piece as it stands. CoACD cuts up the rest."""
    convex: list[Floats] = []
    concave = [surface.triangles]
    shells = split_by(surface.shells, surface.triangles) if surface.closed else []
    volumes = [exact_sum(signed_volumes(vertices - vertices[shell[0, 0]], shell)) for shell in shells]
    if shells and min(volumes) > 0:  # a cavity has to be cut together with the shell around it
        concave = []
        for shell, volume in zip(shells, volumes, strict=True):
            points = vertices[np.unique(shell)]
            if _hull_volume(points) * (1 - _CONVEX) <= volume:
                convex.append(points)
            else:
                concave.append(shell)
    if concave:
        used, triangles = np.unique(np.concatenate(concave), return_inverse=True)
        convex += _cut(vertices[used], triangles.reshape(-1, 3).astype(np.int32))
    pieces = []
    for points in convex:
        with contextlib.suppress(ValueError):  # CoACD leaves the odd flat sliver
            pieces.append(Hull(_thinned(points)))
    if not pieces:
        raise ValueError("the mesh could not be cut into convex pieces: use a hull, or a compound of shapes")
    return tuple(pieces)


def envelope(pieces: tuple[Hull, ...]) -> Hull:
    if len(pieces) == 1:
        return pieces[0]
    return Hull(_thinned(np.concatenate([piece.vertices for piece in pieces])))


def _hull_volume(points: Floats) -> float:
    local = (points - points[0]) / longest_side(points)
    return exact_sum(signed_volumes(points - points[0], quickhull(local)[0]))


def _thinned(points: Floats) -> Floats:
    """Those points that matter most to the hull, found by adding whichever stick out furthest."""
    if len(points) <= _FEW_CORNERS:
        return points
    local = (points - points[0]) / longest_side(points)
    directions = np.indices((3, 3, 3)).reshape(3, -1).T - 1.0
    chosen = np.unique([inner(local, direction).argmax() for direction in directions])
    while len(chosen) < _MOST_CORNERS:
        triangles, normals = quickhull(local[chosen])
        if not len(triangles):
            return points
        furthest = np.array([inner(local, normal).argmax() for normal in normals])
        heights = inner(local[furthest] - local[chosen[triangles[:, 0]]], normals)
        worst = np.argsort(-heights, kind="stable")[: min(len(chosen) // 3, _MOST_CORNERS - len(chosen))]
        if heights[worst[0]] < _CLOSE_ENOUGH:
            break
        chosen = np.union1d(chosen, furthest[worst[heights[worst] > heights[worst[0]] / 2]])
    return points[chosen]


def _cut(vertices: Floats, triangles: Indices) -> list[Floats]:
    """The corners of CoACD's pieces. The mesh is brought to unit size, so one entry serves every scale."""
    low, high = box_around(vertices)
    middle, size = (low + high) / 2, longest_side(vertices)
    unit = np.round((vertices - middle) / size, 9) + 0.0
    entry = cache_folder() / "pieces" / f"{digest([unit, triangles, _COACD]):016x}.json"
    pieces = _read(entry)
    if not pieces:
        pieces = _run_coacd(unit, triangles)
        _write(entry, pieces)
    return [piece * size + middle for piece in pieces]


def _run_coacd(vertices: Floats, triangles: Indices) -> list[Floats]:
    """CoACD runs on a thread of its own, which leaves this one free for progress and for Ctrl-C."""
    import coacd

    result: Future[list[Floats]] = Future()

    def work() -> None:
        try:
            coacd.set_log_level("off")  # it logs to stdout, where results go
            result.set_result(
                [points for points, _ in coacd.run_coacd(coacd.Mesh(vertices, triangles), **_COACD)]
            )
        except Exception as error:
            result.set_exception(error)

    _say(
        f"Cutting a mesh of {counted(len(triangles), 'triangle')} into convex pieces; later runs reuse them."
    )
    started = time.monotonic()
    threading.Thread(target=work, daemon=True).start()
    while not wait([result], _PROGRESS_PERIOD).done:
        _say(f"  still cutting, after {time.monotonic() - started:.0f} s")
    _say(f"  {counted(len(result.result()), 'piece')} in {time.monotonic() - started:.1f} s")
    return result.result()


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _read(entry: Path) -> list[Floats]:
    """Nothing, if the entry is missing or damaged."""
    try:
        stored = json.loads(entry.read_bytes())
        pieces = [np.array(piece, np.float64).reshape(-1, 3) for piece in stored["pieces"]]
        return pieces if digest(pieces) == stored["digest"] else []
    except (OSError, ValueError, TypeError, KeyError):
        return []


def _write(entry: Path, pieces: list[Floats]) -> None:
    stored = {"pieces": [piece.tolist() for piece in pieces], "digest": digest(pieces)}
    write_cache_entry(entry, json.dumps(stored).encode())
