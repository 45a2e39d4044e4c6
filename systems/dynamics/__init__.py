"""From forces to motion: torques, the state's derivative, and the integrators.

It may import from `colliders` and `state`.
"""
