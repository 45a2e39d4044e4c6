"""Keeping the past: the rewind buffer, snapshot files and replays."""
