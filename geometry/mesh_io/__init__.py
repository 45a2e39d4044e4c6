"""Readers of mesh files.

It may import from `values`, `mass` and `shapes`.
"""
