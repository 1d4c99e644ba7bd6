"""Codex's session logs, which it calls rollouts."""

import os
import re
from collections.abc import Iterator

from agent_git.agents.codex import AGENT, toolset
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl
from agent_git.agents.shared.call_reader import CallReader
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.tools import Use, may_write, shell_findings, unreadable
from agent_git.formats.fields import (
    absolute,
    count,
    model_name,
    prose,
    text,
    timestamp,
    tool_summary,
)
from agent_git.model import Call, Finding, Message, PossibleEdit

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_PATCHES = ("FileChange", "patch_apply_end")
_COMMANDS = ("CommandExecution", "exec_command_end")
_MARKERS = (b'"call_id"', b'"turn_context"', b'"FileChange"', b'"CommandExecution"', b'"changes"')
_RECENT = 50  # turns and commands remembered


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    return _Reader(log, cursor, scope).read()


def messages(log: str, conversation: str) -> Iterator[Message]:
    thread: Bookmark = {}
    asked: set[str] = set()

    def parse(row: Row) -> Iterator[Message]:
        if not _follow(thread, row) or thread.get("conversation") != conversation:
            return
        event = row["payload"].get("item") or row["payload"]
        kind = event.get("type")
        turn = Message("assistant", "", timestamp(row["timestamp"]), thread.get("model"))
        if kind in ("UserMessage", "user_message"):
            yield Message("user", prose(event.get("content") or event["message"]), turn.time)
        elif kind == "message" and event["role"] == "assistant":
            yield turn._replace(text=prose(event["content"]))
        elif kind in _CALLS and event.get("name") != toolset.SCRIPT:
            asked.add(event["call_id"])
            summary = tool_summary(_tool(event), toolset.arguments(_given(event)))
            yield turn._replace(role="tool", text=summary, call_id=text(event["call_id"]))
        elif kind in _PATCHES + _COMMANDS and _id(event) not in asked:
            if kind in _PATCHES:
                summary = tool_summary("apply_patch", list(event["changes"]))
            else:
                summary = tool_summary("exec_command", toolset.command_text(event["command"]))
            yield turn._replace(role="tool", text=summary, call_id=_id(event))
        elif kind == "token_count" and (info := event.get("info")):
            total, usage = info.get("total_token_usage"), info["last_token_usage"]
            if total is None or total != thread.get("total"):  # the event is often repeated
                thread["total"] = total
                spent = count(usage.get("input_tokens")), count(usage.get("output_tokens"))
                yield turn._replace(input_tokens=spent[0], output_tokens=spent[1])

    return jsonl.messages(log, parse)


def parent(log: str, conversation: str) -> str | None:
    meta = next(jsonl.rows(log), {}).get("payload")
    return prose(meta.get("parent_thread_id")) if isinstance(meta, dict) else None


def _follow(thread: Bookmark, row: Row) -> bool:
    """Keep up with a thread's name, folder and models. Say whether the row is its own."""
    payload = row.get("payload")
    if not isinstance(payload, dict):
        return False
    if row["type"] == "session_meta" and "conversation" not in thread:
        thread["conversation"] = text(payload["id"])
        thread["first"] = count(payload.get("subagent_history_start_ordinal"))
        thread["provider"] = prose(payload.get("model_provider"))
        thread["cwd"] = absolute(payload["cwd"])
    elif row["type"] == "turn_context":
        thread["model"] = model_name(payload.get("model"), thread.get("provider"))
        models = list(thread.get("models", {}).items())[-_RECENT:]
        thread["models"] = dict([*models, (prose(payload.get("turn_id")), thread["model"])])
        thread["cwd"] = absolute(payload.get("cwd") or thread["cwd"])
    return "ordinal" not in row or count(row["ordinal"]) >= thread.get("first", 0)


def _id(event: Row) -> str:
    return text(event.get("call_id") or event["id"])


def _tool(call: Row) -> str:
    return text(call.get("name", "local_shell"))


def _given(call: Row) -> object:
    return call.get("input") or call.get("arguments") or call.get("action")


class _Reader(CallReader):
    """Items and events tell what happened. A call and its output count only where they do not."""

    agent = AGENT

    def wanted(self, line: bytes) -> bool:
        return "conversation" not in self.cursor or any(marker in line for marker in _MARKERS)

    def parse(self, row: Row) -> Iterator[Finding]:
        if not _follow(self.cursor, row):
            return
        event = row["payload"].get("item") or row["payload"]
        kind = event.get("type")
        if kind in _CALLS:
            if _tool(event) in toolset.TOOLS or may_write(_tool(event), _given(event)):
                self.open[_id(event)] = self._use(row, event)._replace(args=_given(event))
        elif kind in _PATCHES or ("changes" in event and "item" in row["payload"]):
            use = self._close(row, event)._replace(args={"paths": list(event.get("changes") or ())})
            found = toolset.file_changes(use.call, event, use.cwd)
            yield from self.guarded(use, found) if kind in _PATCHES else unreadable(use)
        elif kind in _COMMANDS:
            use = self._close(row, event)
            yield from self.guarded(use, self._command(use, event))
        elif str(kind).endswith("_output") and (asked := self.open.pop(_id(event), None)):
            yield from self.guarded(asked, self._output(asked, event["output"]))

    def expected(self, use: Use) -> Iterator[Finding]:
        return toolset.intended(use)

    def shown(self, row: Row, path: str) -> str | None:
        event = row["payload"].get("item") or row["payload"]
        printed = event.get("aggregated_output") or toolset.exit_code(event.get("output"))[1]
        return None if re.search(r"\d+ \w+ truncated|omitted \d+", printed) else printed or None

    def _close(self, row: Row, event: Row) -> Use:
        """An item shares the id of a direct call, but not of the script that caused it."""
        return self.open.pop(_id(event)) if _id(event) in self.open else self._use(row, event)

    def _use(self, row: Row, event: Row) -> Use:
        payload, thread = row["payload"], self.cursor
        time = timestamp(payload.get("started_at_ms") or row["timestamp"])
        model = thread.get("models", {}).get(payload.get("turn_id"), thread.get("model"))
        # Should the first row be damaged, the file's name still ends with the thread's id.
        name = thread.get("conversation") or os.path.basename(self.log).split(".")[0][-36:]
        return Use(
            Call(AGENT, name, _id(event), time, model), _tool(event), {}, thread.get("cwd", "")
        )

    def _command(self, use: Use, event: Row) -> Iterator[Finding]:
        command = toolset.command_text(event["command"])
        use = use._replace(cwd=absolute(event.get("cwd") or ".", use.cwd))
        self.cursor["ran"] = [*self.cursor.get("ran", ())[-_RECENT:], toolset.digest(command)]
        code = event.get("exit_code")
        if event.get("status") == "declined":
            yield PossibleEdit(use.call, ())
        else:
            yield from shell_findings(
                use, command, None if code is None else code == 0, event.get("aggregated_output")
            )
        if code == 0:
            self._note_cat(use, command)

    def _output(self, use: Use, output: object) -> Iterator[Finding]:
        yield from toolset.outcome(use, output, self.cursor.get("ran", []))
        if use.tool in toolset.SHELLS and toolset.exit_code(output)[0] == 0:
            self._note_cat(*toolset.command_of(use))

    def _note_cat(self, use: Use, command: str) -> None:
        if match := re.fullmatch(r"""cat ['"]?([\w./][\w./-]*)['"]?""", command):
            self.saw(absolute(match[1], use.cwd))
