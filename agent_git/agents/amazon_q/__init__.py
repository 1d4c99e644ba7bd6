"""Where Amazon Q keeps its logs."""

import os
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.agents.shared import stores

AGENT = "amazon-q"


def logs(scope: Scope) -> Iterator[str]:
    for home in registry.folders(AGENT):
        yield from stores.files(home, "data.sqlite3")
        yield from stores.files(os.path.join(home, "sessions", "cli"), ".jsonl")
        yield from stores.files(os.path.join(home, "sessions"), "messages.jsonl", depth=2)
