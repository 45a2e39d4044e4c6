"""What the physics keeps between ticks: bodies, pairs, islands and sleep, and their place in snapshots.

It may import from `colliders`.
"""
