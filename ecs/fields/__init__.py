"""Typed, checked fields, the base classes that declare them, and entity handles.

It may import from `kernels` and `geometry`.
"""
