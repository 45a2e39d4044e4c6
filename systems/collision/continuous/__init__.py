"""Continuous collision: stops the tunnelling that speculative contacts could not foresee or could not hold.

It may import from `state` and the rest of `collision`.
"""
