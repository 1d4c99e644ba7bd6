"""Which lines a commit adds, removes and carries, and where each line began."""
