"""Questions about the world as it is now: ray casts, shape casts, overlaps and nearest points.

It may import from `colliders`, `state` and `collision`.
"""
