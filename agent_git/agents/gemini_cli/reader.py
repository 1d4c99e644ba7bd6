"""Gemini CLI: `tmp/<project>/chats/`, as JSON Lines or, formerly, one JSON object."""

import os
from collections.abc import Iterator
from typing import Any

from agent_git.agents.gemini_cli import AGENT, toolset
from agent_git.agents.listing import gemini_start_folders
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl, stores, tools
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.mentions import Mentions
from agent_git.agents.shared.stores import dig
from agent_git.agents.shared.tools import Use
from agent_git.formats.fields import count, model_name, prose, text, timestamp
from agent_git.model import Call, Conversation, Finding, Message, Skip


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    cwd = _start_folder(log, scope)
    return tools.involved(_read(log, cursor, scope, cwd), cwd, scope, cursor)


def _read(log: str, cursor: Bookmark, scope: Scope, cwd: str) -> Iterator[Finding]:
    state = cursor.setdefault("log", {})
    times: list[float] = []

    def parse(row: Row) -> Iterator[Finding]:
        if "sessionId" in row:
            state["id"] = text(row["sessionId"])
        for record in _records(row):
            yield from tools.guarded(parse_record(record))

    def parse_record(record: Row) -> Iterator[Finding]:
        times.append(timestamp(record["timestamp"]))
        for logged in record.get("toolCalls") or ():
            yield from tools.guarded(parse_call(record, logged))

    def parse_call(record: Row, logged: Row) -> Iterator[Finding]:
        use = _use(record, logged, state.get("id") or _name(log), cwd)
        yield from tools.findings(use, toolset.READERS)

    if log.endswith(".json"):
        data = stores.content(log)
        if scope.overlaps(cwd) or Mentions(scope, cwd).found_in(data):
            session = stores.decode(data)
            yield from tools.guarded(parse(session)) if session else [Skip("not a JSON object")]
    elif scope.overlaps(cwd) or jsonl.concerns(log, cursor.setdefault("gate", {}), scope):
        yield from jsonl.findings(log, state, parse)
    if times:
        yield Conversation(AGENT, state.get("id") or _name(log), max(times))


def messages(log: str, conversation: str) -> Iterator[Message]:
    rows = [stores.decode(stores.content(log))] if log.endswith(".json") else jsonl.rows(log)
    # A message is written again at each change of state. Rewound ones stay: their edits did.
    latest = {str(dig(record, "id")): record for row in rows for record in _records(row)}
    for record in latest.values():
        yield from tools.readable(_turns(record, conversation))


def parent(log: str, conversation: str) -> str | None:
    folder = os.path.basename(os.path.dirname(log))
    return None if folder == "chats" else folder


def _records(row: Row) -> list[Any]:
    listed = row.get("messages") or dig(row, "$set", "messages")
    return listed if isinstance(listed, list) else [row] if "type" in row else []


def _use(record: Row, logged: Row, conversation: str, cwd: str) -> Use:
    # A call's own timestamp moves to when it ended, which may be after a commit that it made.
    time = timestamp(record["timestamp"])
    name = tools.call_id(logged["id"], f"{conversation}/{record.get('id', time)}")
    call = Call(AGENT, conversation, name, time, model_name(record.get("model")))
    use = Use(call, text(logged["name"]), logged.get("args"), cwd)
    response = dig(logged, "result", 0, "functionResponse", "response")
    return toolset.finished(use, logged.get("status"), logged.get("resultDisplay"), response)


def _turns(record: Row, conversation: str) -> Iterator[Message]:
    said, time = prose(record.get("content")), timestamp(record["timestamp"])
    if record["type"] == "user" and said and not said.startswith("<session_context>"):
        yield Message("user", said, time)
    elif record["type"] == "gemini":
        sent, *made = (count(dig(record, "tokens", key)) for key in ("input", "output", "thoughts"))
        model = model_name(record.get("model"))
        yield Message("assistant", said, time, model, None, sent, sum(made))
        for logged in record.get("toolCalls") or ():
            yield _use(record, logged, conversation, "").message()


def _name(log: str) -> str:
    return os.path.splitext(os.path.basename(log))[0]


def _start_folder(log: str, scope: Scope) -> str:
    """Find where relative paths start; failing that, give a folder outside any worktree."""
    project = log.rpartition(f"{os.sep}chats{os.sep}")[0]
    marked = stores.content(os.path.join(project, ".project_root")).decode(errors="replace").strip()
    if stores.is_folder(marked):
        return marked
    temporary, name = os.path.split(project)
    if listed := gemini_start_folders(os.path.dirname(temporary)).get(name):
        return listed
    from hashlib import sha256  # older releases named the project by this hash

    return next((r for r in scope.roots if sha256(os.fsencode(r)).hexdigest() == name), project)
