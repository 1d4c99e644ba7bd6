"""Where Gemini CLI keeps its logs."""

import os
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.agents.shared import stores
from agent_git.formats.fields import entries

AGENT = "gemini-cli"


def logs(scope: Scope) -> Iterator[str]:
    for home in registry.folders(AGENT):
        starts = {} if scope.wide else project_folders(home)
        for project in entries(os.path.join(home, "tmp")):
            if project.name not in starts or scope.overlaps(starts[project.name]):
                chats = os.path.join(project.path, "chats")
                yield from stores.files(chats, ".jsonl", ".json", depth=2)


def project_folders(home: str) -> dict[str, str]:
    """Map each project's folder name to the folder that the agent was started in."""
    known = stores.decode(stores.content(os.path.join(home, "projects.json"))).get("projects")
    pairs = known.items() if isinstance(known, dict) else ()
    return {str(name): start for start, name in pairs if stores.is_folder(start)}
