"""Where opencode keeps its logs."""

import os
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.agents.shared import stores
from agent_git.formats.fields import entries

AGENT = "opencode"


def logs(scope: Scope) -> Iterator[str]:
    """List databases, and old sessions' folders, which gain a file at each of the agent's steps."""
    named = os.path.expanduser(os.environ.get("OPENCODE_DB", ""))
    found: list[str] = []
    for folder in registry.folders(AGENT):
        databases = stores.files(folder, ".db")
        found += (path for path in databases if os.path.basename(path).startswith("opencode"))
        if os.path.isfile(chosen := os.path.join(folder, named)):
            found.append(os.path.normpath(chosen))
        found += (entry.path for entry in entries(os.path.join(folder, "storage", "message")))
    return iter(dict.fromkeys(found))
