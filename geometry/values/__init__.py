"""Immutable values known by their content, and the checks on numbers and vectors.

It may import from `kernels`.
"""
