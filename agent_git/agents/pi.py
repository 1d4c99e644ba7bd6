"""Reads pi's logs. A conversation's abandoned branches count too: their edits reached the disk."""

import json
import re
from collections.abc import Iterator

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import driver, jsonl, tools
from agent_git.agents.shared.reader import FileView, LogItem, Outcome, Reader, Tool, ToolCall
from agent_git.findings import Edit, Finding, Hunk, Message
from agent_git.formats.fields import (
    Row,
    absolute,
    dig,
    list_at,
    model_name,
    prose,
    text,
    timestamp,
    total,
)


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    return driver.read_lines(PiReader(log), bookmark, scope)


def messages(log: str, conversation: str) -> Iterator[Message]:
    return driver.messages(PiReader(log), jsonl.rows(log), conversation)


def _edit(call: ToolCall) -> Iterator[Edit]:
    """Prefer the result's diff: it has whole lines, and shows what a loose match replaced."""
    diff = dig(call.result, "details", "diff")
    if isinstance(diff, str) and (hunks := tuple(_hunks(diff))):
        yield Edit(call.identity, call.path, hunks=hunks)
    elif isinstance(steps := call.argument("edits"), str):
        arguments = call.arguments | {"edits": json.loads(steps)}
        yield from tools.replace(call._replace(arguments=arguments))
    else:
        yield from tools.replace(call)


def _hunks(diff: str) -> Iterator[Hunk]:
    """Read rows of a sign, a line number and the text. `...` stands for a gap."""
    for run in re.split(r"(?m)^ +\.\.\.$", diff):
        rows = re.findall(r"(?m)^([-+ ]) *\d+ (.*)$", run)
        before = "".join(f"{line}\n" for sign, line in rows if sign != "+")
        after = "".join(f"{line}\n" for sign, line in rows if sign != "-")
        if before != after:
            yield Hunk(before, after)


_TOOLS: dict[str, Tool] = {
    "write": tools.write,
    "edit": _edit,
    "bash": lambda call: tools.command(call, prose(dig(call.result, "content"))),
}


class PiReader(Reader):
    agent = "pi"
    tools = _TOOLS
    viewing_tools = ("read",)
    markers = (b"toolCall", b'"session"')

    def __init__(self, log: str) -> None:
        super().__init__(log)
        # Should the first row be damaged, the file's name still ends with the conversation's id.
        self.conversation = log.removesuffix(".jsonl").rpartition("_")[2]

    def translate(self, row: Row) -> Iterator[LogItem]:
        if row.get("type") == "session":
            self.conversation, self.cwd = text(row["id"]), absolute(row["cwd"])
        if row.get("type") != "message":
            return
        message, time = row["message"], timestamp(row["timestamp"])
        if message["role"] == "user":
            yield Message("user", prose(message.get("content")), time)
        elif message["role"] == "toolResult":
            yield self.tool_result(message["toolCallId"], message, time)
        elif message["role"] == "assistant":
            self.model = model_name(message.get("model"), message.get("provider"))
            sent = total(message.get("usage"), "input", "cacheRead", "cacheWrite")
            received = total(message.get("usage"), "output")
            yield self.reply(prose(message.get("content")), time, sent, received)
            for block in list_at(message, "content"):
                if dig(block, "type") == "toolCall":
                    yield self.tool_call(block["id"], block["name"], _arguments(block), time)

    def outcome(self, call: ToolCall) -> Outcome:
        is_error = call.result.get("isError")
        if not isinstance(is_error, bool):
            return "unknown status"
        if not is_error:
            return "done"
        if call.tool != "bash":
            return "failed"
        # Otherwise the command timed out, was aborted, or was blocked by an extension.
        has_exited = "exited with code" in prose(call.result.get("content"))
        return "nonzero exit" if has_exited else "uncertain"

    def view(self, call: ToolCall) -> FileView | None:
        if call.tool == "write":
            return FileView(path=call.path, text=tools.written_text(call))
        if call.tool != "read" or call.argument("offset") not in (None, 0, 1):
            return None
        shown = prose(call.result["content"])
        was_cut = re.search(r"(?m)^\[.*(offset=\d|exceeds).*\]\Z", shown)
        return None if was_cut else FileView(path=call.path, text=shown)


def _arguments(block: Row) -> object:
    """pi drops an `@` from the start of a path."""
    path = dig(block, "arguments", "path")
    if isinstance(path, str):
        return block["arguments"] | {"path": path.removeprefix("@")}
    return block.get("arguments")
