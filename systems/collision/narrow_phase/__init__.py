"""The narrow phase: distance (GJK, EPA, SAT), time of impact and contact manifolds of convex pairs.

It may import from `colliders`.
"""
