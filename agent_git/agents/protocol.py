"""What a reader is given: the repository, and the place where it stopped in a log."""

import os
from typing import Any, NamedTuple

# How far a log has been read, and what its reader needs in order to go on from there. It is stored
# as JSON in the index, so it must never hold the text of an edit or of a command.
Bookmark = dict[str, Any]


class Scope(NamedTuple):
    """The repository that evidence is wanted for."""

    roots: tuple[str, ...]  # the real path of each of its worktrees, past ones too
    wide: bool = True  # when false, folders that hold other projects' logs may be passed over
    since: float = float("inf")  # but not those in which a log may have been started since then
    homes: tuple[str, ...] = ()  # other home folders to look in, from `agent.home`

    def locate(self, path: str) -> tuple[str, str] | None:
        """Return the worktree that holds an absolute path, and git's name for the path."""
        real = os.path.realpath(path)
        holders = [root for root in self.roots if f"{real}{os.sep}".startswith(root + os.sep)]
        if not holders:
            return None
        root = max(holders, key=len)  # one worktree can lie inside another
        return root, real[len(root) + 1 :].replace(os.sep, "/")

    def overlaps(self, folder: str) -> bool:
        """Say whether a folder is inside a worktree or holds one."""
        if self.locate(folder) is not None:
            return True
        prefix = os.path.join(os.path.realpath(folder), "")
        return any(root.startswith(prefix) for root in self.roots)
