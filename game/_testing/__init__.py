"""Levels and replays as tests."""
