"""Where Qwen Code keeps its logs."""

import os
from collections.abc import Iterator

from agent_git.sources import registry
from agent_git.sources.fields import entries
from agent_git.sources.protocol import Scope
from agent_git.sources.shared import stores

AGENT = "qwen-code"


def logs(scope: Scope) -> Iterator[str]:
    for home in registry.folders(AGENT):
        for project in entries(os.path.join(home, "projects")):
            yield from stores.files(os.path.join(project.path, "chats"), ".jsonl", depth=1)
