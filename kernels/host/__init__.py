"""What we need of the machine: usable cores, the CPU, the cache and atomic writes.

It may import from nothing else of Polhode's.
"""
