"""The shapes.

It may import from `values` and `mass`.
"""
