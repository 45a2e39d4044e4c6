"""The shapes, one to a file. `primitive.py` says what a new one must have.

It may import from `values` and `mass`.
"""
