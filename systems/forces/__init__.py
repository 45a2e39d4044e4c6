"""The systems that add to `ForceAccumulator`.

It may import from `colliders` and `state`.
"""
