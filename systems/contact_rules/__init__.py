"""A game's own say in what collides: groups, ignored pairs, and editing a tick's contacts.

It may import from `colliders`, `state`, `collision` and `hierarchy`.
"""
