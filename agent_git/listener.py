"""How work in progress talks to whoever asked for it."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from agent_git.text.words import safe

Item = TypeVar("Item")


class Listener:
    """Hears nothing. Override its methods to show warnings and progress."""

    @property
    def is_heard(self) -> bool:
        """Whether a notice reaches a person. A warning that is given only once waits for that."""
        return False

    def notice(self, text: str) -> None:
        """Take one line, such as a warning. It may hold any character of a path or a name."""

    def waiting(self) -> None:
        """Hear that the work cannot go on until another process has finished recording."""
        self.notice("waiting for another process that is recording")

    def track(self, items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
        """Yield the items of a job that may be slow, unchanged."""
        return iter(items)


class StderrListener(Listener):
    """Prints notices on standard error."""

    @property
    def is_heard(self) -> bool:
        return not os.path.samestat(os.fstat(2), os.stat(os.devnull))

    def notice(self, text: str) -> None:
        print(f"agent: {safe(text)}", file=sys.stderr, flush=True)
