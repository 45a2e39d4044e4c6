"""The system that runs the solver."""

from __future__ import annotations

from ...ecs import World
from ...geometry._kernel import WIDTH
from .._islands import Islands
from .._simulation import simulation, simulation_of
from ._coloring import plan
from ._effort import choose_levels, substeps_at, weigh_joints
from ._first_loads import Stacks, list_supports, pass_weight_down
from ._impacts import ROUNDS
from ._joint_tables import bind_joints
from ._substeps import solve_level
from ._surplus import remove_surplus
from ._tables import COLORS, IDLE_SLOTS, Solver

KERNELS = (list_supports, pass_weight_down, choose_levels, plan, solve_level)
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


def solve(world: World) -> None:
    """Move the bodies that have contacts or joints, under the same forces as the rest."""
    sim, solver, substeps = simulation(world), world._cache(solver_of), world.settings.substeps
    if sim.bodies.free_count == sim.bodies.moving_count:
        return
    _fit(solver)
    if sim._newly_placed:
        world._cache(Stacks).guess()
    if sim.bodies.links.count:
        bind_joints(solver.joint_columns, world)
        weigh_joints(solver, substeps)
    levels = choose_levels(solver, substeps)
    for level in range(levels.bit_length()):
        if levels >> level & 1:
            bodies, contacts, joints = plan(solver, level)
            steps = substeps_at(level, substeps)
            if bodies > len(solver.body_batch) or contacts > len(solver.contact_batch):
                solver.reserve(bodies, "body_batch")
                solver.reserve(contacts, "contact_batch")
            if joints > len(solver.joint_batch):
                solver.reserve(joints, "joint_batch")
            if len(solver.flags) <= steps * ROUNDS:
                solver.reserve(steps * ROUNDS + 1, "flags")
            solver.flags.fill(0)
            solver.substeps, solver.h = steps, world.dt / steps
            sim.bodies.crew.run(solve_level, solver, contacts + joints > _MANY_BATCHES)
    if sim.bodies.links.count:
        remove_surplus(solver)
