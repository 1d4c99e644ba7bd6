"""Reads Amp's threads, one JSON object each. Only older releases keep them locally."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import driver, mentions, tools, whole_files
from agent_git.agents.shared.reader import FileView, LogItem, Outcome, Reader, Tool, ToolCall
from agent_git.findings import Finding, Message, PossibleEdit, Skip
from agent_git.formats.fields import (
    UNREADABLE,
    Row,
    absolute,
    dig,
    list_at,
    model_name,
    optional_timestamp,
    prose,
    timestamp,
    total,
)

_INPUT_TOKENS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_OUTCOMES: dict[str, Outcome] = {
    "done": "done",
    "error": "failed",
    "rejected-by-user": "failed",
    "cancelled": "uncertain",
    **dict.fromkeys(("queued", "blocked-on-user", "in-progress"), "running"),
}


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    data = whole_files.read_bytes(log)
    thread = whole_files.decode_object(data)
    reader = AmpReader(log, thread)
    if not mentions.concerns(data, reader.cwd, scope):
        return
    if isinstance(thread.get("messages"), list):
        yield from driver.read_rows(reader, thread["messages"], bookmark, scope)
    else:
        yield Skip("a thread without a list of messages")


def messages(log: str, conversation: str) -> Iterator[Message]:
    thread = whole_files.read_object(log)
    return driver.messages(AmpReader(log, thread), list_at(thread, "messages"), conversation)


def _unlogged_edits(call: ToolCall) -> Iterator[PossibleEdit]:
    """A subagent's edits, and what an undo or a formatter wrote, are not in the thread."""
    paths = tuple(absolute(uri, call.cwd) for uri in list_at(call.result, "trackFiles"))
    if not paths:
        paths = (call.path if call.argument("path") else call.cwd,)
    yield PossibleEdit(call.identity, paths)


_TOOLS: dict[str, Tool] = {
    "create_file": tools.write,
    "edit_file": lambda call: tools.replace_as_in_diff(call, dig(call.result, "result", "diff")),
    "apply_patch": tools.patch,
    **dict.fromkeys(("Bash", "shell_command"), tools.command),
    **dict.fromkeys(("Task", "undo_edit", "format_file"), _unlogged_edits),
}


class AmpReader(Reader):
    agent = "amp"
    tools = _TOOLS

    def __init__(self, log: str, thread: Row) -> None:
        super().__init__(log)
        self.conversation = str(thread.get("id") or os.path.basename(log).removesuffix(".json"))
        self.cwd = os.path.dirname(log)  # without a workspace, relative paths match nothing
        with suppress(*UNREADABLE):
            self.cwd = absolute(dig(thread, "env", "initial", "trees", 0, "uri"))
        # Older threads give a reply neither a time nor a model.
        self._latest_time = thread.get("created")
        tags = [str(tag) for tag in list_at(thread, "env", "initial", "tags")]
        self._tagged_model = next((t.partition("model:")[2] for t in tags if "model:" in t), None)

    def translate(self, row: Row) -> Iterator[LogItem]:
        usage, words = row.get("usage"), prose(row["content"])
        own_time = dig(usage, "timestamp") or dig(row, "meta", "sentAt")
        self._latest_time = own_time or self._latest_time
        time = timestamp(self._latest_time)
        self.model = model_name(dig(usage, "model") or self._tagged_model)
        if row["role"] == "assistant":
            sent = total(usage, "totalInputTokens") or total(usage, *_INPUT_TOKENS)
            yield self.reply(words, time, sent, total(usage, "outputTokens"))
        elif row["role"] == "user" and words:
            yield Message("user", words, time)
        for block in row["content"]:
            if dig(block, "type") == "tool_use":
                yield self.tool_call(block["id"], block["name"], block["input"], time)
            elif dig(block, "type") == "tool_result":
                yield self.tool_result(block["toolUseID"], block["run"], time)

    def outcome(self, call: ToolCall) -> Outcome:
        outcome = _OUTCOMES.get(str(call.result.get("status")), "unknown status")
        if outcome == "done" and dig(call.result, "result", "exitCode"):
            return "nonzero exit"
        return outcome

    def view(self, call: ToolCall) -> FileView | None:
        if call.tool == "create_file":
            return FileView(path=call.path, text=tools.written_text(call))
        return None

    def last_active(self, newest_rows: Iterable[Row]) -> float | None:
        return optional_timestamp(self._latest_time)
