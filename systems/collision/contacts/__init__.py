"""Keeps each pair's contacts up to date, with their impulses for warm starting.

It may import from `state`, `broad_phase`, `narrow_phase` and `internal_edges`.
"""
