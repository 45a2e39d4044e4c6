"""The system that runs the solver."""

from __future__ import annotations

from ...ecs import World
from ...kernels import WIDTH
from ..state.simulation import simulation
from .coloring import plan
from .contacts.initial_warm_start import InitialWarmStart, list_supports, pass_weight_down
from .core.substeps import choose_levels, take_up_rejected
from .core.tables import BY_SLOT, COLORS, IDLE_SLOTS, IMPACT_ITERATIONS, Solver, solver_of
from .joints.system import Joints
from .step import solve_level

KERNELS = (list_supports, pass_weight_down, choose_levels, plan, solve_level)
_MANY_BATCHES = 80  # with fewer, threads would spend more on waiting for each other than they save
_BY_ROW = ("level", "min_level", "relative_error", "extents", "slot")


def _fit(solver: Solver) -> None:
    bodies = solver.bodies
    if len(solver.level) < len(bodies.ids):
        solver.islands.fit()
        solver.reserve(len(bodies.ids), *_BY_ROW)
        solver.reserve(len(solver.level) + 2 * WIDTH + IDLE_SLOTS, *BY_SLOT)
    if len(solver.contacts.indices) < len(solver.pairs.contacts) + COLORS:
        solver.contacts.reserve(len(solver.pairs.contacts) + COLORS, "entries", "indices")


def _grow_batches(solver: Solver) -> None:
    solver.reserve(solver.body_batches, "body_batch")
    solver.reserve(solver.contacts.starts[COLORS], "contact_batch")
    solver.reserve(solver.substeps * IMPACT_ITERATIONS + 1, "flags")


def solve(world: World) -> None:
    """Move the bodies that have contacts or joints, under the same forces as the rest."""
    sim, solver, substeps = simulation(world), world.storage.scratch(solver_of), world.settings.substeps
    bodies, sim.contacts_are_open = sim.bodies, False
    if bodies.free_count == bodies.moving_count:
        return
    _fit(solver)
    if sim.newly_placed:
        world.storage.scratch(InitialWarmStart).guess()
    joints = world.storage.scratch(Joints) if bodies.joint_edges.count else None
    solver.has_joints = joints is not None
    if joints:
        joints.prepare(substeps)
    levels = choose_levels(solver, substeps, world.settings.max_substeps)
    while levels:
        fits, batches, level = plan(solver, levels, substeps)
        if not fits:
            _grow_batches(solver)
        if joints:
            batches += joints.plan(level)
        bodies.thread_pool.run(solve_level, solver, batches > _MANY_BATCHES)
        levels &= levels - 1
        if joints and solver.has_rejected:
            levels |= take_up_rejected(solver)
    if joints and solver.joints_failed:
        solver.joints_failed = False
        raise IndexError("the joint solver went out of bounds")
