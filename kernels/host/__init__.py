"""What every layer needs of the operating system: usable cores, the cache folder and atomic writes.

It may import from nothing else of Polhode's.
"""
