"""Turns a world into arrays of things to draw, with no OpenGL.

It may import from the rest of `systems`.
"""
