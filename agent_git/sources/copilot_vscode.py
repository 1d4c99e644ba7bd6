"""Copilot's chat sessions in VS Code."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from agent_git.model import Call, Conversation, Edit, Finding, Message, Skip
from agent_git.sources import copilot, jsonl, registry, vscode_chat
from agent_git.sources.fields import (
    UNREADABLE,
    absolute,
    entries,
    model_name,
    prose,
    storable,
    text,
    timestamp,
)
from agent_git.sources.jsonl import Row
from agent_git.sources.protocol import Cursor, Scope
from agent_git.sources.vscode_requests import commands, edits, turns

_TRANSCRIPTS = os.path.join("GitHub.copilot-chat", "transcripts")


def logs(scope: Scope) -> Iterator[str]:
    for user in registry.folders("copilot-vscode"):
        yield from _sessions(os.path.join(user, "globalStorage", "emptyWindowChatSessions"))
        for workspace in entries(os.path.join(user, "workspaceStorage")):
            yield from _sessions(
                os.path.join(workspace.path, _TRANSCRIPTS),
                os.path.join(workspace.path, "chatSessions"),
            )


def read(log: str, cursor: Cursor, scope: Scope) -> Iterator[Finding]:
    folder = _workspace_folder(log)
    here = bool(folder and scope.locate(folder))
    if not (folder and scope.overlaps(folder)) and not jsonl.concerns(
        log, cursor.setdefault("gate", {}), scope
    ):
        return
    if _is_transcript(log):
        yield from _Transcript(log, cursor, scope).read()
        return
    # The file is rewritten now and then, and earlier requests change, so it is read whole.
    state, skips = vscode_chat.load(log)
    yield from skips
    name, latest = _name(state, log), 0.0
    for number, request in enumerate(_requests(state)):
        try:
            latest = timestamp(request.get("timestamp") or state["creationDate"])
            key = text(request.get("requestId", f"{name}-{number}"))
            call = Call(copilot.AGENT, name, key, latest, model_name(request.get("modelId")))
            for finding in (*edits(call, request, folder), *commands(call, request, folder)):
                here = here or (isinstance(finding, Edit) and bool(scope.locate(finding.path)))
                yield from storable(finding)
        except UNREADABLE:
            yield Skip("a chat request with a missing or mistyped field")
    if here and latest:
        yield from storable(Conversation(copilot.AGENT, name, latest))


def messages(log: str, conversation: str) -> Iterator[Message]:
    if _is_transcript(log):
        yield from copilot.messages(log, conversation)
        return
    state = vscode_chat.load(log)[0]
    for request in _requests(state) if _name(state, log) == conversation else ():
        with suppress(*UNREADABLE):
            for turn in turns(request):
                yield turn._replace(text=turn.text.encode(errors="replace").decode())


class _Transcript(copilot.EventReader):
    """The CLI's events, without a folder or a model."""

    def concerns(self) -> bool:
        with suppress(OSError):
            jsonl.resume(self.log, self.cursor)
        self.cursor["cwd"] = _workspace_folder(self.log)
        return True


def _sessions(*folders: str) -> list[str]:
    """List one file for each session, preferring later folders and `.jsonl` to `.json`."""
    files = (entry for folder in folders for entry in entries(folder))
    chats = {
        os.path.splitext(f.name)[0]: f.path for f in files if f.name.endswith((".json", ".jsonl"))
    }
    return list(chats.values())


def _is_transcript(log: str) -> bool:
    return os.path.dirname(log).endswith(_TRANSCRIPTS)


def _workspace_folder(log: str) -> str:
    storage = os.path.dirname(os.path.dirname(log))
    storage = os.path.dirname(storage) if _is_transcript(log) else storage
    try:
        with open(os.path.join(storage, "workspace.json"), "rb") as file:
            uri = text(json.load(file)["folder"])
        return absolute(uri) if uri.startswith("file:") else ""
    except (OSError, *UNREADABLE):
        return ""


def _name(state: Row, log: str) -> str:
    return prose(state.get("sessionId")) or os.path.splitext(os.path.basename(log))[0]


def _requests(state: Row) -> list[Row]:
    requests = state.get("requests")
    return requests if isinstance(requests, list) else []
