"""The collider component, and the shape table and AABB trees that kernels read it through.

It may import from the layers below `systems`.
"""
