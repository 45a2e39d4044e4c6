"""The joint solver.

The joints that share dynamic bodies are a mechanism, whose rows are solved as one system.

With J the rows' Jacobian and C their compliance, each sub-step factors A = J M⁻¹ Jᵀ + C as L D Lᵀ, in
float64. It then finds the impulses for which the constraints hold after the bodies have moved, by Newton's
method, and the tick ends by making the velocities agree with them. That is RATTLE (Andersen, 1983), which
keeps momentum and angular momentum, and energy within a bound. Limits and motors are rows too, in an active
set.

Eight mechanisms of the same structure share the SIMD lanes. In one that would cost too much to factor, such
as a large net, each joint is solved by itself and they are iterated, warm started and soft like contacts.

It may import from `state`, `dynamics`, `systems/joints`, `core` and `contacts`.
"""
