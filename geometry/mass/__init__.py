"""Mass properties, and their integration over closed and open surfaces.

It may import from `values`.
"""
