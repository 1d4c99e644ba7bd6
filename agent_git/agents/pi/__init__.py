"""Where pi keeps its logs."""

import os
import re
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.agents.shared import stores
from agent_git.formats.fields import entries

AGENT = "pi"


def logs(scope: Scope) -> Iterator[str]:
    home, *moved = registry.folders(AGENT)
    roots = [_slug(root) for root in scope.roots]
    for folder in (os.path.join(home, "sessions"), *moved):
        yield from stores.files(folder, ".jsonl")
        for project in entries(folder):
            name = project.name.removesuffix("-")
            if scope.wide or any(name.startswith(r) or r.startswith(name) for r in roots):
                yield from stores.files(project.path, ".jsonl", depth=2)


def _slug(folder: str) -> str:
    return "--" + re.sub(r"[/\\:]", "-", folder.lstrip("/\\")) + "-"
