"""Keeps a world in the xy plane, when `settings.dimensions` is 2. It may import from `characters`."""
