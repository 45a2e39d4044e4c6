"""The solver's scratch memory, its bodies, and what contacts and joints share.

It may import from `state`, `dynamics` and `systems/joints`.
"""
