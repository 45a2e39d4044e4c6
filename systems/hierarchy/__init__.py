"""Entities that have a parent, follow it, and are part of its body.

`tree` walks the links and composes poses, `merging` makes a body's collider and mass from its descendants',
and `bodies` applies them and conserves momentum. `watcher` answers every edit, and `plugin` carries children
along in a tick. `carriers` is for joints. It may import from `colliders` and `state`.
"""
