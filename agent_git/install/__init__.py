"""Putting our hooks into git and into agents, keeping them working, and taking them out."""
