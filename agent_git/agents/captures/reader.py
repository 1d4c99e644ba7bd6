"""Read back what our hooks captured."""

from collections.abc import Iterator
from typing import Any

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl
from agent_git.formats.fields import absolute, text, timestamp
from agent_git.model import Call, Conversation, Edit, Finding, Hunk, Message, PossibleEdit


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    if jsonl.concerns(log, cursor, scope):
        yield from jsonl.findings(log, cursor, lambda row: _findings(row, scope))


def messages(log: str, conversation: str) -> Iterator[Message]:
    """Hooks capture no prompts or replies."""
    return iter(())


def _findings(row: dict[str, Any], scope: Scope) -> Iterator[Finding]:
    agent, conversation, time = text(row["agent"]), text(row["conversation"]), row["time"]
    call = Call(agent, conversation, text(row["id"]), timestamp(time), _optional(row["model"]))
    if row.get("ended"):
        if scope.overlaps(absolute(row["cwd"])):
            yield Conversation(agent, conversation, call.time, ended=True)
    elif "paths" in row:
        yield PossibleEdit(call, tuple(map(absolute, row["paths"])))
    elif scope.locate(path := absolute(row["path"])):
        hunks = tuple(Hunk(text(h[0]), text(h[1]), bool(h[2]), bool(h[3])) for h in row["hunks"])
        before, after = _optional(row["before"]), _optional(row["after"])
        moved_from, targeted = _optional(row["moved_from"]), bool(row.get("targeted"))
        yield Edit(call, path, before, after, hunks, moved_from, targeted=targeted)
        yield Conversation(agent, conversation, call.time)


def _optional(value: object) -> str | None:
    return None if value is None else text(value)
