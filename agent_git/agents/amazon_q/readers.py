"""Translates the conversations of Amazon Q Developer CLI and Kiro CLI, which share their tools."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from agent_git.agents.shared import tools, whole_files
from agent_git.agents.shared.reader import FileView, LogItem, Outcome, Reader, Tool, ToolCall
from agent_git.findings import Edit, Message
from agent_git.formats.fields import (
    Row,
    absolute,
    dig,
    is_folder,
    list_at,
    model_name,
    prose,
    timestamp,
)

_OUTCOMES: dict[str, Outcome] = {"success": "done", "error": "failed", "cancelled": "uncertain"}


def _write(call: ToolCall) -> Iterator[Edit]:
    action = call.argument("command")
    if action == "create":
        yield Edit(call.identity, call.path, after=_with_final_newline(tools.written_text(call)))
    elif action in ("str_replace", "strReplace"):
        yield from tools.replace(call)
    elif action in ("insert", "append"):
        yield from tools.insert(call)
    else:
        raise ValueError("an unknown way to write")


def _with_final_newline(content: str) -> str:
    return content.removesuffix("\n") + "\n"


_TOOLS: dict[str, Tool] = {
    **dict.fromkeys(("fs_write", "write"), _write),
    **dict.fromkeys(("execute_bash", "shell"), tools.command),
}


class _QReader(Reader):
    agent = "amazon-q"
    tools = _TOOLS
    viewing_tools = ("fs_read", "read")
    dates_each_call = False
    time: float | None = None  # the latest met, which an undated message takes

    def outcome(self, call: ToolCall) -> Outcome:
        outcome = _OUTCOMES.get(str(call.result.get("status")).lower(), "unknown status")
        block = dig(call.result, "content", 0)
        code = dig(block, "Json", "exit_status") or dig(block, "data", "exit_status")
        if outcome == "done" and re.search("[1-9]", str(code)):
            return "nonzero exit"
        return outcome

    def view(self, call: ToolCall) -> FileView | None:
        if call.tool not in self.viewing_tools:
            if call.argument("command") != "create":
                return None
            return FileView(path=call.path, text=_with_final_newline(tools.written_text(call)))
        operations = call.argument("operations") or [call.arguments]
        read = call._replace(arguments=operations[0])
        start, end = read.argument("start_line"), read.argument("end_line")
        is_whole = read.argument("mode") == "Line" and start in (None, 1) and end in (None, -1)
        shown = dig(call.result, "content", 0, "Text") or dig(call.result, "content", 0, "data")
        if len(operations) == 1 and is_whole and isinstance(shown, str):
            return FileView(path=read.path, text=_with_final_newline(shown))
        return None

    def last_active(self, newest_rows: Iterable[Row]) -> float | None:
        return self.time or whole_files.modified(self.log)

    def _note_time(self, logged: object) -> None:
        if logged:
            self.time = timestamp(logged)


class DatabaseReader(_QReader):
    """A row is an entry of the history: a prompt or some results, and the reply to them."""

    def __init__(self, log: str, conversation: Row, folder: str) -> None:
        super().__init__(log)
        self.conversation, self.cwd = str(conversation.get("conversation_id")), folder
        self._usual_model = dig(conversation, "model_info", "model_id") or conversation.get("model")

    def translate(self, row: Any) -> Iterator[LogItem]:
        user, reply = row if isinstance(row, list) else (row["user"], row.get("assistant"))
        self._note_time(user.get("timestamp"))
        if folder := dig(user, "env_context", "env_state", "current_working_directory"):
            self.cwd = absolute(folder)
        [(kind, content)] = user["content"].items()
        for result in list_at(content, "tool_use_results"):
            if kind == "CancelledToolUses":
                result = result | {"status": "cancelled"}
            yield self.tool_result(result["tool_use_id"], result, self.time)
        if prompt := prose(dig(content, "prompt")):
            yield Message("user", prompt, self.time)
        if reply is None:
            return
        request = dig(row, "request_metadata")
        self._note_time(dig(request, "request_start_timestamp_ms"))
        self._note_time(dig(request, "stream_end_timestamp_ms"))
        self.model = model_name(dig(request, "model_id") or self._usual_model)
        [body] = reply.values()
        yield self.reply(prose(body.get("content")), self.time)
        for call in list_at(body, "tool_uses"):
            yield self.tool_call(call["id"], call["name"], call["args"], self.time)


class KiroReader(_QReader):
    """Reads a session's JSON Lines. The JSON file beside them says where it ran."""

    def __init__(self, log: str) -> None:
        super().__init__(log)
        stem = log.removesuffix(".jsonl")
        header = whole_files.read_object(f"{stem}.json")
        self.conversation = str(header.get("session_id") or os.path.basename(stem))
        self.cwd = header["cwd"] if is_folder(header.get("cwd")) else os.path.dirname(log)
        model = dig(header, "session_state", "rts_model_state", "model_info", "model_id")
        self.model = model_name(model)

    def translate(self, row: Row) -> Iterator[LogItem]:
        self._note_time(dig(row, "data", "meta", "timestamp"))
        blocks = [(block["kind"], block["data"]) for block in list_at(row["data"], "content")]
        words = "\n".join(prose(data) for kind, data in blocks if kind == "text")
        if row["kind"] == "Prompt":
            yield Message("user", words, self.time)
        elif row["kind"] == "AssistantMessage":
            yield self.reply(words, self.time)
        for kind, data in blocks:
            if kind == "toolUse":
                yield self.tool_call(data["toolUseId"], data["name"], data["input"], self.time)
            elif kind == "toolResult":
                yield self.tool_result(data["toolUseId"], data, self.time)
