"""The systems that add to ForceAccumulator."""
