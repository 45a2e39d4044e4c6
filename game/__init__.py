"""Input, gameplay, replays, the runner and the command line."""
