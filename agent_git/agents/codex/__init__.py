"""Where Codex keeps its logs."""

import os
from collections.abc import Iterator
from itertools import islice

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.formats.fields import entries

AGENT = "codex"


def logs(scope: Scope) -> Iterator[str]:
    root = registry.folders(AGENT)[0]
    days = _days(os.path.join(root, "sessions"), 3)
    for folder in (
        [*days, os.path.join(root, "archived_sessions")] if scope.wide else islice(days, 2)
    ):
        files = {entry.name: entry.path for entry in entries(folder)}
        for name, path in files.items():
            if name.endswith(".jsonl") or (name.endswith(".jsonl.zst") and name[:-4] not in files):
                yield path


def _days(folder: str, depth: int) -> Iterator[str]:
    """Yield the folders `YYYY/MM/DD`, newest first."""
    for entry in reversed(entries(folder)):
        if entry.name.isdigit():
            yield from _days(entry.path, depth - 1) if depth > 1 else [entry.path]
