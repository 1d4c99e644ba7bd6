"""How long lines last: at each commit, and shortly after each write."""
