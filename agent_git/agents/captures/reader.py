"""Reads back what live capture stored."""

from collections.abc import Iterator

from agent_git.agents.call_ids import unique_id
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl
from agent_git.findings import Call, Conversation, Edit, Finding, Hunk, Message, PossibleEdit
from agent_git.formats.fields import Row, absolute, optional_text, text, timestamp


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    lines = jsonl.Log(log, bookmark)
    if lines.concerns(scope):
        yield from lines.findings(lambda row: _findings(row, scope))


def messages(log: str, conversation: str) -> Iterator[Message]:
    """Hooks capture no prompts or replies."""
    return iter(())


def call_of(row: Row) -> Call:
    """A short id that the hook could not find in the agent's log gets the hook's own time."""
    time = timestamp(row["time"])
    name, separator, part = text(row["id"]).partition("#")
    if "@" not in name:
        name = unique_id(name, time)
    agent, conversation = text(row["agent"]), text(row["conversation"])
    return Call(agent, conversation, name + separator + part, time, optional_text(row["model"]))


def _findings(row: Row, scope: Scope) -> Iterator[Finding]:
    call = call_of(row)
    if row.get("ended"):
        if scope.overlaps(absolute(row["cwd"])):
            yield Conversation(call.agent, call.conversation, call.time, ended=True)
    elif "paths" in row:
        yield PossibleEdit(call, tuple(map(absolute, row["paths"])))
    elif scope.locate(path := absolute(row["path"])):
        yield Edit(
            call,
            path,
            before=optional_text(row["before"]),
            after=optional_text(row["after"]),
            hunks=tuple(_hunk(*fields) for fields in row["hunks"]),
            moved_from=optional_text(row["moved_from"]),
            targeted=bool(row.get("targeted")),
        )
        yield Conversation(call.agent, call.conversation, call.time)


def _hunk(before: object, after: object, fragment: object, everywhere: object) -> Hunk:
    return Hunk(text(before), text(after), bool(fragment), bool(everywhere))
