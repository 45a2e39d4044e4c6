"""The character controller, and the moving platforms that carry characters.

It may import from `colliders`, `state`, `collision` and `queries`.
"""
