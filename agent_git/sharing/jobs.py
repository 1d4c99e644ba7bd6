"""A transfer of notes that a hook wants done, at once or in the background."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from agent_git import background


class Job(NamedTuple):
    verb: str  # "push" or "fetch"
    remote: str
    url: str | None = None  # which of the remote's addresses was pushed to; None for all
    tips: Sequence[str] = ()  # what was pushed
    after: int | None = None  # the git process that has to end first

    def start(self, cwd: str | None = None) -> None:
        background.start("agent_git.triggers.sender", cwd, json.dumps(self).encode())


def failure(verb: str, error: Exception) -> str:
    cause = str(error).rstrip(".")
    return f"warning: could not {verb} notes: {cause}; `git agent {verb}` tries again"
