"""Where Copilot CLI keeps its logs."""

import os
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.formats.fields import entries

AGENT = "copilot"


def logs(scope: Scope) -> Iterator[str]:
    for entry in entries(os.path.join(registry.folders(AGENT)[0], "session-state")):
        if entry.name.endswith(".jsonl"):
            yield entry.path
        elif os.path.isfile(log := os.path.join(entry.path, "events.jsonl")):
            yield log
