"""Joints: the component, and what keeps the simulation in step with it. The solver has their equations."""
