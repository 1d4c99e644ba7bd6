"""A small project's history, replayed through the real hooks."""
