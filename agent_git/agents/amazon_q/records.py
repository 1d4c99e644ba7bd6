"""The records of Amazon Q Developer CLI and its successor, Kiro CLI, and the tools they share."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from agent_git.agents.amazon_q import AGENT
from agent_git.agents.shared import tools
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.stores import dig, items
from agent_git.agents.shared.thread import Answered, Asked, Event
from agent_git.agents.shared.tools import Outcome, Reader, Use
from agent_git.formats.fields import absolute, model_name, prose, text, timestamp
from agent_git.model import Call, Edit, Message

_OUTCOMES: dict[str, Outcome] = {"success": "done", "error": "failed"}


class Records:
    """Reads one conversation in order. An undated record takes the last time before it."""

    def __init__(self, name: str, cwd: str, model: object, clock: Callable[[str], float]) -> None:
        self.name, self.cwd, self.model = name, cwd, model
        self.clock = clock  # dates a call that nothing else does
        self.time: float | None = None

    def entry(self, entry: Any) -> Iterator[Event]:
        """Read a database's history entry: the user's message, then the reply."""
        user, reply = entry if isinstance(entry, list) else (entry["user"], entry.get("assistant"))
        self._date(user.get("timestamp"))
        folder = dig(user, "env_context", "env_state", "current_working_directory")
        self.cwd = absolute(folder) if folder else self.cwd
        [(kind, content)] = user["content"].items()
        for result in items(content, "tool_use_results"):
            answer = _answer(result["tool_use_id"], result)
            yield answer._replace(outcome="unsure") if kind == "CancelledToolUses" else answer
        if said := prose(dig(content, "prompt")):
            yield Message("user", said, self.time)
        if reply is None:
            return
        request = dig(entry, "request_metadata")
        self._date(dig(request, "request_start_timestamp_ms"))
        self._date(dig(request, "stream_end_timestamp_ms"))
        model = model_name(dig(request, "model_id") or self.model)
        [body] = reply.values()
        yield Message("assistant", prose(body.get("content")), self.time, model)
        for use in items(body, "tool_uses"):
            yield self._ask(use["id"], use["name"], use["args"], model)

    def line(self, row: Row) -> Iterator[Event]:
        """Read a line of a Kiro session."""
        self._date(dig(row, "data", "meta", "timestamp"))
        blocks = [(block["kind"], block["data"]) for block in items(row["data"], "content")]
        said = "\n".join(prose(data) for kind, data in blocks if kind == "text")
        model = model_name(self.model)
        if row["kind"] == "Prompt":
            yield Message("user", said, self.time)
        elif row["kind"] == "AssistantMessage":
            yield Message("assistant", said, self.time, model)
        for kind, data in blocks:
            if kind == "toolUse":
                yield self._ask(data["toolUseId"], data["name"], data["input"], model)
            elif kind == "toolResult":
                yield _answer(data["toolUseId"], data)

    def _date(self, stamp: object) -> None:
        self.time = timestamp(stamp) if stamp else self.time

    def _ask(self, logged_id: str, tool: object, args: object, model: str | None) -> Asked:
        name = tools.call_id(logged_id, self.name)
        call = Call(AGENT, self.name, name, self.time or self.clock(name), model)
        return Asked(logged_id, Use(call, text(tool), args, self.cwd))


def shown(use: Use) -> tuple[str, str] | None:
    """Return the path and text of a file that a call read whole."""
    requests = use.arg("operations") or [use.args]
    if use.tool not in ("fs_read", "read") or len(requests) != 1:
        return None
    request = use._replace(args=requests[0])
    whole = request.arg("start_line") in (None, 1) and request.arg("end_line") in (None, -1)
    lines = dig(use.result, 0, "Text") or dig(use.result, 0, "data")
    if whole and request.arg("mode") == "Line" and isinstance(lines, str):
        return request.path, lines.removesuffix("\n") + "\n"
    return None


def _answer(logged_id: object, result: Row) -> Answered:
    outcome, content = _OUTCOMES.get(str(result.get("status")).lower()), result.get("content")
    code = dig(content, 0, "Json", "exit_status") or dig(content, 0, "data", "exit_status")
    if outcome == "done" and re.search("[1-9]", str(code)):
        outcome = "exited"
    return Answered(text(logged_id), outcome, content)


def _write(use: Use) -> Iterator[Edit]:
    action = use.arg("command")
    if action == "create":
        for edit in tools.write(use):
            yield edit._replace(after=text(edit.after).removesuffix("\n") + "\n")
    elif action in ("str_replace", "strReplace"):
        yield from tools.replace(use)
    elif action in ("insert", "append"):
        yield from tools.insert(use)
    else:
        raise ValueError("an unknown way to write")


READERS: dict[str, Reader] = {
    "fs_write": _write,
    "write": _write,
    **dict.fromkeys(("execute_bash", "shell"), tools.command),
}
