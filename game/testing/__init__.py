"""Levels and replays as tests.

It may import from `support`, `input`, `gameplay` and `replay`.
"""
