"""The broad phase: finds the pairs whose fat AABBs overlap.

It may import from `colliders` and `state`.
"""
