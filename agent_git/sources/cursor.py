"""Cursor's agent transcripts, which hold no results, call ids, times, models or folder.

An edit is dated by the file's clock when we first read it. That is never before the call, so it
cannot claim an earlier commit.
"""

import json
import os
import re
from collections.abc import Iterator
from itertools import chain

from agent_git.model import Call, Conversation, Finding, Message
from agent_git.sources import agent_hooks, jsonl, registry, stores, tools
from agent_git.sources.fields import entries, prose, text
from agent_git.sources.jsonl import Row
from agent_git.sources.protocol import Cursor, Scope
from agent_git.sources.stores import dig, items
from agent_git.sources.tools import Reader, Use

AGENT = "cursor"

_TRANSCRIPTS = "agent-transcripts"
_READERS: dict[str, Reader] = {
    "Write": tools.write,
    "StrReplace": tools.replace,
    "MultiStrReplace": tools.replace,
    "ApplyPatch": tools.patch,
    "Delete": tools.delete,
    "Shell": tools.command,
}


def logs(scope: Scope) -> Iterator[str]:
    for home in registry.folders(AGENT):
        for project in entries(os.path.join(home, "projects")):
            if scope.wide or _workspace(project.name, scope):
                yield from stores.files(os.path.join(project.path, _TRANSCRIPTS), ".jsonl", depth=3)


def read(log: str, cursor: Cursor, scope: Scope) -> Iterator[Finding]:
    project = log.rpartition(os.sep + _TRANSCRIPTS + os.sep)[0]
    workspace = _workspace(os.path.basename(project), scope)
    relevant = workspace or jsonl.concerns(log, cursor.setdefault("gate", {}), scope)
    if not (relevant and os.path.exists(log)):
        return
    state = cursor.setdefault("log", {})  # emptied when the file is rewritten; the times are not
    conversation, now = os.path.basename(log).removesuffix(".jsonl"), stores.modified(log)

    def parse(row: Row) -> Iterator[Finding]:
        for name, block in _calls(row, state):
            call = Call(AGENT, conversation, name, stores.first_seen(cursor, name, now))
            use = Use(
                call, text(block["name"]), block.get("input"), workspace or project, "unlogged"
            )
            if not agent_hooks.covers(conversation):
                yield from tools.findings(use, _READERS)

    found = chain(jsonl.findings(log, state, parse), [Conversation(AGENT, conversation, now)])
    yield from tools.involved(found, workspace or project, scope, cursor)


def messages(log: str, conversation: str) -> Iterator[Message]:
    state: Cursor = {}

    def parse(row: Row) -> Iterator[Message]:
        said = _said(row)
        if said and row["role"] in ("user", "assistant"):
            yield Message(row["role"], said)
        for name, block in _calls(row, state):
            use = Use(Call(AGENT, conversation, name, 0), text(block["name"]), block["input"], "")
            yield use.message()._replace(time=None)

    return jsonl.messages(log, parse)


def _said(row: Row) -> str:
    said = prose(dig(row, "message", "content"))
    query = said.partition("<user_query>")[2].partition("</user_query>")[0]
    return (query or said).replace("[REDACTED]", "").strip()


def _calls(row: Row, state: Cursor) -> Iterator[tuple[str, Row]]:
    """Name each call after its prompt and its content, so that a copy has the same name."""
    if row.get("role") == "user":
        state["prompt"] = _digest(_said(row))
    repeats = state.setdefault("repeats", {})
    for block in items(row.get("message"), "content"):
        if dig(block, "type") == "tool_use":
            name = _digest([state.get("prompt"), block.get("name"), block.get("input")])
            repeats[name] = repeats.get(name, 0) + 1
            yield f"{name}-{repeats[name]}", block


def _digest(value: object) -> str:
    from hashlib import sha256

    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def _workspace(name: str, scope: Scope) -> str | None:
    """Find the folder, in or above a worktree, that a project is named after."""
    wanted = _slug(name)
    candidates = []
    for root in scope.roots:
        folder = root
        while _slug(folder).startswith(wanted) and _slug(folder) != wanted:
            folder, below = os.path.split(folder)
            if not below:
                break
        candidates.append(folder)
    for folder in candidates:  # grows, breadth first
        if _slug(folder) == wanted:
            return folder
        if wanted.startswith(_slug(folder)) and scope.locate(folder):
            candidates += (e.path for e in entries(folder) if e.is_dir(follow_symlinks=False))
    return None


def _slug(folder: str) -> str:
    return re.sub(r"[\W_]+", "-", folder).strip("-").lower() + "-"
