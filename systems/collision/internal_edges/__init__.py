"""Internal-edge filtering: removes the ghost contacts of edges that lie inside a surface.

It may import from `colliders` and `narrow_phase`.
"""
