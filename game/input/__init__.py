"""Named actions, and scripts of them.

It may import from `support`.
"""
