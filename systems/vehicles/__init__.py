"""Wheeled vehicles: one rigid body, held up by shape casts and driven by the forces of its tyres.

`parts` and `component` are what a game describes, and `state` is what the wheels remember. In a tick, `casts`
finds the ground, `powertrain` applies the controls, and `step` solves `suspension` and `tires`
together. It may import from `colliders`, `state`, `collision` and `queries`.
"""
