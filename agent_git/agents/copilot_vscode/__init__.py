"""Where Copilot in VS Code keeps its logs."""

import os
from collections.abc import Iterator

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.formats.fields import entries

TRANSCRIPTS = os.path.join("GitHub.copilot-chat", "transcripts")


def logs(scope: Scope) -> Iterator[str]:
    for user in registry.folders("copilot-vscode"):
        yield from _sessions(os.path.join(user, "globalStorage", "emptyWindowChatSessions"))
        for workspace in entries(os.path.join(user, "workspaceStorage")):
            yield from _sessions(
                os.path.join(workspace.path, TRANSCRIPTS),
                os.path.join(workspace.path, "chatSessions"),
            )


def _sessions(*folders: str) -> list[str]:
    """List one file for each session, preferring later folders and `.jsonl` to `.json`."""
    files = (entry for folder in folders for entry in entries(folder))
    chats = {
        os.path.splitext(f.name)[0]: f.path for f in files if f.name.endswith((".json", ".jsonl"))
    }
    return list(chats.values())
