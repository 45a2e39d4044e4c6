"""Makes kernels callable: finds their machine code, or has it compiled and stores it.

It may import from `host`, `language` and `compiler`.
"""
