"""Questions about the world as it is now: rays, casts, overlaps and nearest points."""
