"""The kernel language: its decorators, primitives and memory layouts, and their compiler.

It may import from nothing else of Polhode's.
"""
