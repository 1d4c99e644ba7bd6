"""The event logs of GitHub Copilot's CLI."""

import os
import re
from collections.abc import Iterator

from agent_git.agents.copilot import AGENT
from agent_git.agents.copilot.toolset import EDITORS, SHELLS, arguments, requested
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl
from agent_git.agents.shared.call_reader import CallReader
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.tools import Use, may_write, shell_findings, touch_of, unreadable
from agent_git.formats import patches
from agent_git.formats.fields import (
    absolute,
    count,
    model_name,
    prose,
    text,
    timestamp,
    tool_summary,
)
from agent_git.model import Call, Edit, Finding, Hunk, Message, PossibleEdit


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    return EventReader(log, cursor, scope).read()


def messages(log: str, conversation: str) -> Iterator[Message]:
    session: Bookmark = {}

    def parse(row: Row) -> Iterator[Message]:
        _follow(session, row, log)
        if session["conversation"] != conversation:
            return
        kind, data = row["type"], row["data"]
        turn = Message("assistant", "", timestamp(row["timestamp"]), _model(session, row))
        if kind == "user.message" and not row.get("agentId"):
            yield Message("user", prose(data["content"]), turn.time)
        elif kind == "assistant.message" and data.get("content"):
            yield turn._replace(text=prose(data["content"]))
        elif kind == "tool.execution_start":
            summary = tool_summary(data["toolName"], arguments(data.get("arguments") or {}))
            yield turn._replace(role="tool", text=summary, call_id=text(data["toolCallId"]))
        elif kind == "session.usage_record":
            yield turn._replace(
                model=model_name(data["usage"].get("model")),
                input_tokens=count(data["usage"].get("inputTokens")),
                output_tokens=count(data["usage"].get("outputTokens")),
            )

    return jsonl.messages(log, parse)


def _follow(session: Bookmark, row: Row, log: str) -> None:
    """Keep up with a session's name, its folder, and the model of each of its agents."""
    named_after = os.path.dirname(log) if log.endswith("events.jsonl") else log[: -len(".jsonl")]
    session.setdefault("conversation", os.path.basename(named_after))
    kind, data = text(row["type"]), row["data"]
    if kind == "session.start":
        session["conversation"] = text(data["sessionId"])
    if kind in ("session.start", "session.resume", "session.shutdown"):
        session["ended"] = kind == "session.shutdown"
    if kind.startswith("session."):
        if cwd := (data.get("context") or {}).get("cwd") or data.get("cwd"):
            session["cwd"] = absolute(cwd)
        if model := data.get("newModel") or data.get("selectedModel"):
            session.setdefault("models", {})[prose(row.get("agentId"))] = model_name(model)


def _model(session: Bookmark, row: Row) -> str | None:
    models: dict[str, str | None] = session.get("models", {})
    return model_name(row["data"].get("model")) or models.get(prose(row.get("agentId")))


class EventReader(CallReader):
    agent = AGENT

    def wanted(self, line: bytes) -> bool:
        if b'"tool.execution_complete"' in line:
            found = re.findall(rb'"toolCallId": ?"([^"]*)', line)
            return any(name.decode(errors="replace") in self.open for name in found)
        return b'"tool.execution_start"' in line or b'"session.' in line

    def parse(self, row: Row) -> Iterator[Finding]:
        _follow(self.cursor, row, self.log)
        data = row["data"]
        if row["type"] == "tool.execution_start":
            tool, given = text(data["toolName"]), data.get("arguments")
            writes = tool in EDITORS + SHELLS or may_write(tool, given)
            if writes and not data.get("isUserRequested"):
                name, time = text(data["toolCallId"]), timestamp(row["timestamp"])
                call = Call(
                    AGENT, self.cursor["conversation"], name, time, _model(self.cursor, row)
                )
                self.open[name] = Use(call, tool, given, self.cursor.get("cwd", ""))
        elif row["type"] == "tool.execution_complete" and data["toolCallId"] in self.open:
            use = self.open.pop(data["toolCallId"])
            yield from self.guarded(use, _outcome(use, data))

    def expected(self, use: Use) -> Iterator[Finding]:
        if use.tool in SHELLS:
            yield from shell_findings(use, text(arguments(use.args)["command"]), None)
        elif use.tool in EDITORS:
            yield from requested(use)


def _outcome(use: Use, data: Row) -> Iterator[Finding]:
    result = data.get("result") or {}
    if data.get("isUserRequested"):
        yield PossibleEdit(use.call, ())
    elif data["success"] is not True:  # part of a patch may have landed
        landed = (absolute(each["path"], use.cwd) for each in data.get("fileEdits") or ())
        yield PossibleEdit(use.call, tuple(landed))
    elif use.tool in SHELLS:
        code = (data.get("shellExecution") or {}).get("exitCode")
        if code is None and (
            match := re.search(r"exit code (\d{1,3})>\s*$", prose(result.get("content")))
        ):
            code = int(match[1])
        command = text(arguments(use.args)["command"])
        yield from shell_findings(
            use, command, None if code is None else code == 0, result.get("content")
        )
    elif use.tool not in EDITORS:
        yield from unreadable(use)
    elif use.tool == "multi_replace_string_in_file":  # it succeeds when any replacement does
        yield touch_of(use.call, requested(use))
    else:
        diffs = _diffs(prose(result.get("detailedContent")))
        for finding in requested(use):
            # Loose matching can change the text, so the diff outranks the arguments.
            if isinstance(finding, Edit) and finding.hunks and not finding.moved_from:
                real = diffs.get(finding.path.replace(os.sep, "/").lstrip("/"))
                finding = finding._replace(hunks=real or finding.hunks)
            yield finding


def _diffs(detail: str) -> dict[str, tuple[Hunk, ...]]:
    """Map each absolute path, less its first slash, to what changed there."""
    found = {}
    for section in detail.split("\ndiff --git "):
        header = re.search(r"(?m)^\+\+\+ b/?(.+)", section)
        if header and (hunks := patches.unified_hunks(section)):
            before, after = hunks[-1][:2]
            if before.endswith("\n\n") and after.endswith("\n\n"):  # the final newline, as a line
                hunks = (*hunks[:-1], Hunk(before[:-1], after[:-1]))
            found[header[1]] = hunks
    return found
