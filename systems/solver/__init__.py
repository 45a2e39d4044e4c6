"""The constraint solver: moves the bodies that have contacts or joints, eight constraints at a time.

It is the sub-stepped soft solver of Catto's "Solver2D" (2024) and Macklin et al., "Small Steps in Physics
Simulation" (2019). Each sub-step integrates velocities, warm starts with the last sub-step's impulses, solves
once with a position bias, integrates positions, and relaxes: it solves once more with no bias. The first
velocity step is a half and another half ends the tick, as in velocity Verlet, so the method is second order.

The state stays in float64. The solver works in float32 on velocities and on changes of pose.
It may import from `colliders`, `state`, `dynamics` and `joints`.
"""
