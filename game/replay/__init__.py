"""Keeping the past: the rewind buffer, snapshot files and replays.

It may import from `support`, `input` and `gameplay`.
"""
