"""The kernel language: its decorators, primitives and memory layouts, and the fingerprint of a kernel.

It may import from nothing else of Polhode's, and never imports Numba.
"""
