"""Sets the joint solver up for a tick."""

from __future__ import annotations

from ....ecs import World
from ....kernels import WIDTH
from ...joints.columns import JointColumns
from ...joints.component import Joint
from ..core.substeps import take_up_rejected
from ..core.tables import BY_SLOT, IDLE_SLOTS, Solver, solver_of
from .batching import make_batches
from .frequencies import rate_joints
from .passes import solve_joints
from .tables import WORKSPACE, JointSolver
from .topology import Topology, find_mechanisms

KERNELS = (find_mechanisms, rate_joints, make_batches, solve_joints, take_up_rejected)


class Joints:
    def __init__(self, world: World) -> None:
        self._world, self._solver = world, world.storage.scratch(solver_of)
        self._js = JointSolver(solver=self._solver, columns=JointColumns.of(world))
        self._topology = Topology(self._js)
        self._sizes, self._needed = (), b""
        self._lengths = self._js.needed

    def prepare(self, substeps: int) -> None:
        """Before the sub-step levels are chosen."""
        js, solver = self._js, self._solver
        JointColumns.of(self._world)
        self._topology.update(self._world.storage.columns(Joint))
        sizes = (
            len(solver.bodies.ids),
            len(solver.pairs.contacts),
            len(solver.pairs.near),
            len(js.mechanisms),
            len(js.structures),
        )
        if sizes != self._sizes or len(js.mechanism_of) < sizes[0]:
            self._sizes = sizes
            self._fit(solver, *sizes)
        rate_joints(js, substeps)

    def _fit(
        self, solver: Solver, rows: int, contacts: int, pairs: int, mechanisms: int, structures: int
    ) -> None:
        js = self._js
        js.reserve(rows, "mechanism_of", "owner", "first_contact")
        js.reserve(contacts + WIDTH, "next_contact", "contact_pair", "contact_indices", "groups")
        js.reserve(mechanisms + 1, "batches")
        solver.reserve(mechanisms + 1, "joint_starts", "isolated_starts")
        solver.reserve(rows, "isolated")
        # Each structure may have two isolated batches that are not full, and so have padding.
        solver.reserve(rows + IDLE_SLOTS + 2 * WIDTH * (1 + structures), *BY_SLOT)
        solver.reserve(pairs, "pair_roles")
        solver.joint_kernel, solver.joint_tables = solve_joints.address, js.header_address

    def plan(self, level: int) -> int:
        """After the contacts of this level have been planned. Returns how much work it is."""
        js = self._js
        work = make_batches(js, level)
        if (needed := self._lengths.tobytes()) != self._needed:
            self._needed = needed
            *lengths, body_batches = self._lengths.tolist()
            for name, length in zip(WORKSPACE, lengths, strict=True):
                js.reserve(length, name)
            self._solver.reserve(body_batches, "body_batch")
            js.reserve(len(js.matrix), "factors")
        return work
