"""Everything that calls OpenGL. It is imported only when something is drawn.

It may import from `scene`.
"""
