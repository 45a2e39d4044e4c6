"""Players and rules. They use only public names, so any of these files can start a game of your own."""
