"""Each player's named actions, their bindings, and scripts of them.

It may import from `support`.
"""
