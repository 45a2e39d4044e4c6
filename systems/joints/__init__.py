"""Joints: the component and its kinds.

It may import from `colliders`, `state` and `hierarchy`.
"""
