"""The components of a rigid body: transform, momenta, force accumulator and state derivative.

It may import from `fields` and `storage`.
"""
