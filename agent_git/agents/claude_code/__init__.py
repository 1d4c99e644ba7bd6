"""Where Claude Code keeps its logs."""

import os
import re
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.formats.fields import entries

AGENT = "claude-code"
_SLUG_LENGTH = 200  # longer ones are cut, and gain a hash


def logs(scope: Scope) -> Iterator[str]:
    ours = [_slug(root) for root in scope.roots]
    renamed = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    for project in entries(os.path.join(registry.folders(AGENT)[0], "projects")):
        name = project.name[:_SLUG_LENGTH]
        if scope.wide or name == renamed or any(_nested(name, slug) for slug in ours):
            for entry in entries(project.path):
                if entry.name.endswith(".jsonl"):
                    yield entry.path
                else:
                    yield from _subagents(os.path.join(entry.path, "subagents"))


def _slug(folder: str) -> str:
    # Each UTF-16 unit gives one dash.
    return re.sub("[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", folder)[:_SLUG_LENGTH]


def _nested(one: str, other: str) -> bool:
    shorter, longer = sorted((one.rstrip("-") + "-", other.rstrip("-") + "-"), key=len)
    return longer.startswith(shorter)


def _subagents(folder: str) -> Iterator[str]:
    for entry in entries(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from _subagents(entry.path)
        elif entry.name.startswith("agent-") and entry.name.endswith(".jsonl"):
            yield entry.path
