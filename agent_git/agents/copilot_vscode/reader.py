"""Copilot's chat sessions in VS Code."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from agent_git.agents.copilot import AGENT
from agent_git.agents.copilot import reader as cli
from agent_git.agents.copilot_vscode import chat_file
from agent_git.agents.copilot_vscode.responses import commands, edits, turns
from agent_git.agents.listing import VS_CODE_TRANSCRIPTS as TRANSCRIPTS
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl
from agent_git.agents.shared.jsonl import Row
from agent_git.formats.fields import (
    UNREADABLE,
    absolute,
    model_name,
    prose,
    storable,
    text,
    timestamp,
)
from agent_git.model import Call, Conversation, Edit, Finding, Message, Skip


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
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
    state, skips = chat_file.load(log)
    yield from skips
    name, latest = _name(state, log), 0.0
    for number, request in enumerate(_requests(state)):
        try:
            latest = timestamp(request.get("timestamp") or state["creationDate"])
            key = text(request.get("requestId", f"{name}-{number}"))
            call = Call(AGENT, name, key, latest, model_name(request.get("modelId")))
            for finding in (*edits(call, request, folder), *commands(call, request, folder)):
                here = here or (isinstance(finding, Edit) and bool(scope.locate(finding.path)))
                yield from storable(finding)
        except UNREADABLE:
            yield Skip("a chat request with a missing or mistyped field")
    if here and latest:
        yield from storable(Conversation(AGENT, name, latest))


def messages(log: str, conversation: str) -> Iterator[Message]:
    if _is_transcript(log):
        yield from cli.messages(log, conversation)
        return
    state = chat_file.load(log)[0]
    for request in _requests(state) if _name(state, log) == conversation else ():
        with suppress(*UNREADABLE):
            for turn in turns(request):
                yield turn._replace(text=turn.text.encode(errors="replace").decode())


class _Transcript(cli.EventReader):
    """The CLI's events, without a folder or a model."""

    def concerns(self) -> bool:
        with suppress(OSError):
            jsonl.resume(self.log, self.cursor)
        self.cursor["cwd"] = _workspace_folder(self.log)
        return True


def _is_transcript(log: str) -> bool:
    return os.path.dirname(log).endswith(TRANSCRIPTS)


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
