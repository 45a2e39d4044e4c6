"""The contact solver: non-penetration, friction and restitution.

It may import from `state`, `dynamics` and `core`.
"""
