"""Many runs of one level, on processes or a cluster.

It may import from `support`, `input`, `gameplay` and `output`.
"""
