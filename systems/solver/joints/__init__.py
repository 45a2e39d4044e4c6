"""The joint solver.

It may import from `state`, `systems/joints` and `core`.
"""
