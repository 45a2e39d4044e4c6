"""The character controller, and the moving platforms that carry characters.

A character is a dynamic body that cannot turn. The controller plans its move by shape casts and sets the
velocity that makes it. Whatever contacts, joints and impulses then change of that velocity, the next tick
takes as a push.

It may import from `colliders`, `state`, `collision` and `queries`.
"""
