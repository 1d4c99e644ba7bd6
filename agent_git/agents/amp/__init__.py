"""Where Amp keeps its logs."""

import os
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.agents.shared import stores

AGENT = "amp"


def logs(scope: Scope) -> Iterator[str]:
    for home in registry.folders(AGENT):
        yield from stores.files(os.path.join(home, "threads"), ".json")
