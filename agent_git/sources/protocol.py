"""What every source of evidence provides."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol

from agent_git.model import Finding, Message

Cursor = dict[str, Any]


class Scope(NamedTuple):
    """The repository that evidence is wanted for."""

    roots: tuple[str, ...]  # the real path of each of its worktrees, past ones too
    wide: bool = True  # when false, folders that hold other projects' logs may be passed over

    def locate(self, path: str) -> tuple[str, str] | None:
        """Return the worktree that holds an absolute path, and git's name for the path."""
        real = os.path.realpath(path)
        holders = [root for root in self.roots if f"{real}{os.sep}".startswith(root + os.sep)]
        if not holders:
            return None
        root = max(holders, key=len)
        return root, real[len(root) + 1 :].replace(os.sep, "/")

    def overlaps(self, folder: str) -> bool:
        """Say whether a folder is inside a worktree or holds one."""
        above = os.path.join(os.path.realpath(folder), "")
        return self.locate(folder) is not None or any(r.startswith(above) for r in self.roots)


class Source(Protocol):
    """A module that reads one agent's logs, or one format."""

    def logs(self, scope: Scope) -> Iterable[str]:
        """List the files that may hold evidence, opening none. This runs at every commit."""

    def read(self, log: str, cursor: Cursor, scope: Scope) -> Iterator[Finding]:
        """Yield what is new in a file that has changed, and advance `cursor` in place.

        The cursor starts empty and is stored as JSON. Repeating a finding is harmless, as is an
        edit outside `scope`. A log that does not concern `scope` yields nothing at all.
        """

    def messages(self, log: str, conversation: str) -> Iterator[Message]:
        """Yield a conversation's turns, in order.

        Where a subagent has a conversation of its own, the module also has a function `parent`,
        which takes the same arguments and names the conversation that started it, if any.
        """
