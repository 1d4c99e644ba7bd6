"""Finds a worktree from a path, without starting git."""

import os


def worktree_of(path: str) -> str | None:
    """Return the nearest folder at or above an absolute path that has a `.git`."""
    while not os.path.lexists(os.path.join(path, ".git")):
        if path == os.path.dirname(path):
            return None
        path = os.path.dirname(path)
    return path
