"""Players, rules, and running a level.

It may import from `support` and `input`.
"""
