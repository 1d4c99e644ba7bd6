"""Read the payloads that agents send to their hooks. Each agent has its own dialect."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from agent_git.agents import registry
from agent_git.formats.fields import UNREADABLE, absolute, model_name, text
from agent_git.model import Call, Edit, Hunk, PossibleEdit

Payload = dict[str, Any]

_SHELLS = ("bash", "powershell", "shell", "run_shell_command", "run_in_terminal")
_TAIL_BYTES = 1 << 18


class Event(NamedTuple):
    call: Call  # its id is empty where the agent gives none
    folders: list[str]  # the working folder, then any other roots of the workspace
    command: str | None  # for the shell
    seconds: float | None  # how long it ran, not counting any wait for permission
    log: str | None  # the agent's own, if it is this thread's alone


def parse(agent: str, payload: Payload) -> Event:
    conversation = _first(payload, "conversation_id", "session_id", "sessionId")
    if agent == "codex":
        conversation = payload.get("agent_id") or conversation  # a subagent is a thread of its own
    call_id = payload.get("tool_use_id") if agent in ("claude-code", "codex") else None
    model = model_name(payload.get("model"))
    call = Call(agent, text(conversation), text(call_id or ""), time.time(), model)
    places = [payload.get("cwd"), *(payload.get("workspace_roots") or ())]
    folders = [_path(place) for place in places if place]
    command = payload.get("command") if agent == "cursor" else None
    if _tool(payload).lower() in _SHELLS:
        arguments = _arguments(payload)
        command = text(arguments["command"])
        if subfolder := _first(arguments, "dir_path", "workdir", "working_directory"):
            folders[0] = absolute(subfolder, folders[0])
    duration = _first(payload, "duration_ms", "duration")
    seconds = duration / 1000 if isinstance(duration, int | float) else None
    shared = agent == "claude-code" and "agent_id" in payload
    log = None if shared else payload.get("transcript_path")
    if agent == "copilot" and not log:
        sessions = os.path.join(registry.folders(agent)[0], "session-state")
        log = os.path.join(sessions, call.conversation, "events.jsonl")
    return Event(call, folders, command, seconds, log)


def is_logged(event: Event) -> bool:
    """Say whether the agent's log will tell of this call too. Cursor's gives no results."""
    tail = b"" if event.call.agent == "cursor" else _tail(event.log)
    return bool(tail) and event.call.id.encode() in tail


def logged_model(event: Event) -> str | None:
    """Gemini CLI and Copilot tell their hooks no model, so take the last that the log names."""
    for line in reversed(_tail(event.log).splitlines()):
        with suppress(*UNREADABLE):
            row = json.loads(line)
            if model := model_name((_first(row, "message", "data") or row).get("model")):
                return model
    return None


def edits(event: Event, payload: Payload) -> Iterator[Edit | PossibleEdit]:
    """Yield what an edit tool wrote, where the agent's log tells less or nothing."""
    call, tool = event.call, _tool(payload)
    if call.agent == "cursor" and "edits" in payload:
        yield _cursor_edit(call._replace(id=new_id()), payload)
    elif call.agent == "codex" and tool == "apply_patch" and call.id and not is_logged(event):
        from agent_git.formats import patches

        yield from patches.apply_patch(call, _arguments(payload)["command"], event.folders[0])
    elif call.agent == "claude-code" and tool in ("Write", "Edit") and call.id:
        result = payload.get("tool_response")
        details = result if isinstance(result, dict) else {}
        # A subagent, whose log lacks the earlier text, never passes for logged.
        if not (details.get("staged") or details.get("userModified") or is_logged(event)):
            from agent_git.agents.claude_code.toolset import edit
            from agent_git.agents.shared.tools import Use

            yield edit(Use(call, tool, _arguments(payload), event.folders[0]), details)


def new_id() -> str:
    return f"hook-{os.urandom(8).hex()}"


def _cursor_edit(call: Call, payload: Payload) -> Edit:
    from agent_git.capture.snapshots import read_text

    edit = Edit(call, _path(payload["file_path"]))
    changes = payload["edits"]
    if payload.get("hook_event_name") == "afterTabFileEdit":
        return edit._replace(hunks=tuple(filter(None, map(_completed_lines, changes))))
    hunks = tuple(Hunk(_lf(c.get("old_string") or ""), _lf(c["new_string"]), True) for c in changes)
    after = before = read_text(edit.path)
    if len(hunks) == 1 and hunks[0][:2] == ("", after):
        return edit._replace(after=after)  # perhaps over text that we were not shown
    # Undoing the changes on the file gives whole lines, where the payload has only fragments.
    for hunk in reversed(hunks):
        if not before or not hunk.after or before.count(hunk.after) != 1:
            return edit._replace(hunks=hunks)
        before = before.replace(hunk.after, hunk.before)
    return edit._replace(before=before, after=after, targeted=True)


def _completed_lines(change: Payload) -> Hunk | None:
    """Keep the whole lines of a Tab completion: a line that a person began is theirs."""
    old, new = _lf(change.get("old_string") or ""), _lf(change["new_string"])
    line = change.get("old_line")
    lines = new.removesuffix("\n").split("\n")
    if line is None or line.strip():
        column = (change.get("range") or {}).get("end_column", 0)
        ends_line = new.endswith("\n") or (line is not None and column > len(line))
        lines = lines[1:] if ends_line else lines[1:-1]
    return Hunk(old, "\n".join(lines) + "\n") if any(lines) else None


def _tail(log: str | None) -> bytes:
    if not log or not os.path.isfile(log):
        return b""
    with open(log, "rb") as file:
        file.seek(max(0, os.path.getsize(log) - _TAIL_BYTES))
        return file.read()


def _tool(payload: Payload) -> str:
    return text(_first(payload, "tool_name", "toolName") or "")


def _arguments(payload: Payload) -> Any:
    arguments = _first(payload, "tool_input", "toolArgs")
    return json.loads(arguments) if isinstance(arguments, str) else arguments


def _first(payload: Payload, *keys: str) -> Any:
    return next((payload[key] for key in keys if payload.get(key) is not None), None)


def _path(name: str) -> str:
    # Cursor spells Windows paths `/c:/app`.
    return absolute(name[1:] if os.name == "nt" and name[2:3] == ":" else name)


def _lf(value: str) -> str:
    return value.replace("\r\n", "\n")
