"""The columns that hold components, and the checked views of them.

It may import from `fields`.
"""
