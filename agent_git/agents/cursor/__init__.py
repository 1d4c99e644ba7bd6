"""Where Cursor keeps its logs."""

import os
import re
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.agents.shared import stores
from agent_git.formats.fields import entries

AGENT = "cursor"
TRANSCRIPTS = "agent-transcripts"


def logs(scope: Scope) -> Iterator[str]:
    for home in registry.folders(AGENT):
        for project in entries(os.path.join(home, "projects")):
            if scope.wide or workspace_named(project.name, scope):
                yield from stores.files(os.path.join(project.path, TRANSCRIPTS), ".jsonl", depth=3)


def workspace_named(name: str, scope: Scope) -> str | None:
    """Find the folder, in or above a worktree, that a project is named after."""
    wanted = _slug(name)
    candidates = []
    for root in scope.roots:
        folder = root
        while _slug(folder).startswith(wanted) and _slug(folder) != wanted:
            folder, below = os.path.split(folder)
            if not below:
                break
        candidates.append(folder)
    for folder in candidates:  # grows, breadth first
        if _slug(folder) == wanted:
            return folder
        if wanted.startswith(_slug(folder)) and scope.locate(folder):
            candidates += (e.path for e in entries(folder) if e.is_dir(follow_symlinks=False))
    return None


def _slug(folder: str) -> str:
    return re.sub(r"[\W_]+", "-", folder).strip("-").lower() + "-"
