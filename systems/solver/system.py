"""The system that runs the solver."""

from __future__ import annotations

from ...ecs import World
from ...kernels import WIDTH
from ..state.islands import Islands
from ..state.simulation import simulation, simulation_of
from .coloring import plan
from .contacts.initial_warm_start import InitialWarmStart, list_supports, pass_weight_down
from .core.joint_tables import bind_joints
from .core.tables import COLORS, IDLE_SLOTS, IMPACT_ITERATIONS, Solver
from .energy_audit import STRAINED, remove_surplus
from .step import solve_level
from .substeps import choose_levels, rate_joint_errors

KERNELS = (list_supports, pass_weight_down, choose_levels, plan, solve_level, remove_surplus)
_MANY_BATCHES = 80  # with fewer, threads would spend more on waiting for each other than they save


def solver_of(world: World) -> Solver:
    sim = simulation_of(world)
    return Solver(bodies=sim.bodies, pairs=sim.pairs, islands=world.storage.scratch(Islands))


def _fit(solver: Solver) -> None:
    bodies = solver.bodies
    if len(solver.level) < len(bodies.ids):
        solver.islands.fit()
        solver.reserve(len(bodies.ids), "level", "relative_error", "extents", "accounts", "slot")
        slots = len(solver.level) + 2 * WIDTH + IDLE_SLOTS
        solver.reserve(
            slots,
            "rows",
            "colors_taken",
            "last_color",
            "velocities",
            "changes",
            "accelerations",
            "solver_bodies",
        )
    for kind, count in (
        (solver.contacts, len(solver.pairs.contacts)),
        (solver.joints, len(bodies.joint_edges.a)),
    ):
        if len(kind.indices) < count + COLORS:
            kind.reserve(count + COLORS, "entries", "indices")


def _grow_batches(solver: Solver) -> None:
    solver.reserve(solver.body_batches, "body_batch")
    solver.reserve(solver.contacts.starts[COLORS], "contact_batch")
    solver.reserve(solver.joints.starts[COLORS], "joint_batch")
    solver.reserve(solver.substeps * IMPACT_ITERATIONS + 1, "flags")


def solve(world: World) -> None:
    """Move the bodies that have contacts or joints, under the same forces as the rest."""
    sim, solver, substeps = simulation(world), world.storage.scratch(solver_of), world.settings.substeps
    bodies = sim.bodies
    if bodies.free_count == bodies.moving_count:
        return
    _fit(solver)
    if sim.newly_placed:
        world.storage.scratch(InitialWarmStart).guess()
    if jointed := bodies.joint_edges.count:
        bind_joints(solver.joint_columns, world)
        rate_joint_errors(solver, substeps)
    levels = choose_levels(solver, substeps)
    solver.keeps_books = keeps_books = bool(jointed or levels >> STRAINED)
    while levels:
        fits, batches, levels = plan(solver, levels, substeps)
        if not fits:
            _grow_batches(solver)
        bodies.thread_pool.run(solve_level, solver, batches > _MANY_BATCHES)
    if keeps_books:
        remove_surplus(solver)
