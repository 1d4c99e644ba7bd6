"""How long lines last, followed from commit to commit."""
