"""Players, rules, and running a level. The rules use only public names, so any can start your own game.

It may import from `support` and `input`.
"""
