"""Where Qwen Code keeps its logs."""

import os
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.agents.shared import stores
from agent_git.formats.fields import entries

AGENT = "qwen-code"


def logs(scope: Scope) -> Iterator[str]:
    for home in registry.folders(AGENT):
        for project in entries(os.path.join(home, "projects")):
            yield from stores.files(os.path.join(project.path, "chats"), ".jsonl", depth=1)
