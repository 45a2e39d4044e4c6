"""Collision detection: broad phase, narrow phase, continuous collision, and the events that they post.

It may import from `colliders` and `state`.
"""
