"""Cursor's agent transcripts, which hold no results, call ids, times, models or folder.

An edit is dated by the file's clock when we first read it. That is never before the call, so it
cannot claim an earlier commit.
"""

import json
import os
from collections.abc import Iterator
from itertools import chain

from agent_git.agents import captures
from agent_git.agents.cursor import AGENT
from agent_git.agents.cursor.rejections import Rejections
from agent_git.agents.listing import CURSOR_TRANSCRIPTS, cursor_workspace
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl, stores, tools
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.stores import dig, items
from agent_git.agents.shared.tools import Reader, Use
from agent_git.formats.fields import prose, text
from agent_git.model import Call, Conversation, Edit, Finding, Message

_READERS: dict[str, Reader] = {
    "Write": tools.write,
    "StrReplace": tools.replace,
    "MultiStrReplace": tools.replace,
    "ApplyPatch": tools.patch,
    "Delete": tools.delete,
    "Shell": tools.command,
}


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    project = log.rpartition(os.sep + CURSOR_TRANSCRIPTS + os.sep)[0]
    workspace = cursor_workspace(os.path.basename(project), scope)
    relevant = workspace or jsonl.concerns(log, cursor.setdefault("gate", {}), scope)
    if not (relevant and os.path.exists(log)):
        return
    # Telling rejections needs earlier edits' text, which no cursor may keep. So the whole file is
    # parsed each time, and only what the new rows say is reported.
    reported = jsonl.resume(log, cursor.setdefault("log", {}))["offset"]
    state: Bookmark = {}
    conversation, now = os.path.basename(log).removesuffix(".jsonl"), stores.modified(log)

    def parse(row: Row) -> Iterator[Finding]:
        rejections, calls = Rejections(state), list(_calls(row, state))
        yield from rejections.after_words(row.get("role"), _said(row))
        if calls:
            rejections.next_step()
        for name, block in calls:
            call = Call(AGENT, conversation, name, stores.first_seen(cursor, name, now))
            use = Use(
                call, text(block["name"]), block.get("input"), workspace or project, "unlogged"
            )
            if not captures.covers(conversation):
                for finding in tools.findings(use, _READERS):
                    if isinstance(finding, Edit):
                        yield from rejections.after_edit(finding)
                    yield finding

    new = (each for each in jsonl.findings(log, state, parse) if jsonl.offset(state) >= reported)
    found = chain(new, [Conversation(AGENT, conversation, now)])
    yield from tools.involved(found, workspace or project, scope, cursor)
    cursor["log"] = {"jsonl": state["jsonl"]} if "jsonl" in state else {}


def messages(log: str, conversation: str) -> Iterator[Message]:
    state: Bookmark = {}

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


def _calls(row: Row, state: Bookmark) -> Iterator[tuple[str, Row]]:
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
