"""The system that runs the solver."""

from __future__ import annotations

from ...ecs import World
from ...geometry._kernel import WIDTH
from .._islands import Islands
from .._simulation import simulation, simulation_of
from ._coloring import plan
from ._effort import choose_levels, weigh_joints
from ._first_loads import Stacks, list_supports, pass_weight_down
from ._joint_tables import bind_joints
from ._substeps import solve_level
from ._surplus import STRAINED, remove_surplus
from ._tables import COLORS, IDLE_SLOTS, ROUNDS, Solver

KERNELS = (list_supports, pass_weight_down, choose_levels, plan, solve_level, remove_surplus)
_MANY_BATCHES = 80  # with fewer, threads would spend more on waiting for each other than they save


def solver_of(world: World) -> Solver:
    sim = simulation_of(world)
    return Solver(bodies=sim.bodies, pairs=sim.pairs, islands=world._cache(Islands))


def _fit(solver: Solver) -> None:
    bodies = solver.bodies
    if len(solver.level) < len(bodies.ids):
        solver.islands.fit()
        solver.reserve(len(bodies.ids), "level", "strain", "extents", "accounts", "slot")
        slots = len(solver.level) + 2 * WIDTH + IDLE_SLOTS
        solver.reserve(
            slots, "rows", "colors_taken", "last_color", "velocities", "changes", "accelerations", "stances"
        )
    for kind, count in ((solver.contacts, len(solver.pairs.contacts)), (solver.joints, len(bodies.links.a))):
        if len(kind.members) < count + COLORS:
            kind.reserve(count + COLORS, "entries", "members")


def _grow_batches(solver: Solver) -> None:
    solver.reserve(solver.body_batches, "body_batch")
    solver.reserve(solver.contacts.starts[COLORS], "contact_batch")
    solver.reserve(solver.joints.starts[COLORS], "joint_batch")
    solver.reserve(solver.substeps * ROUNDS + 1, "flags")


def solve(world: World) -> None:
    """Move the bodies that have contacts or joints, under the same forces as the rest."""
    sim, solver, substeps = simulation(world), world._cache(solver_of), world.settings.substeps
    bodies = sim.bodies
    if bodies.free_count == bodies.moving_count:
        return
    _fit(solver)
    if sim._newly_placed:
        world._cache(Stacks).guess()
    if jointed := bodies.links.count:
        bind_joints(solver.joint_columns, world)
        weigh_joints(solver, substeps)
    levels = choose_levels(solver, substeps)
    solver.keeps_books = keeps_books = bool(jointed or levels >> STRAINED)
    while levels:
        fits, batches, levels = plan(solver, levels, substeps)
        if not fits:
            _grow_batches(solver)
        bodies.crew.run(solve_level, solver, batches > _MANY_BATCHES)
    if keeps_books:
        remove_surplus(solver)
