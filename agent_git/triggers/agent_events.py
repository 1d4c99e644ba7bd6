"""Read the payloads that agents send to their hooks. Each agent has its own dialect."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from agent_git.model import Call, Edit, Hunk
from agent_git.sources import registry
from agent_git.sources.fields import UNREADABLE, absolute, model_name, text

Payload = dict[str, Any]

_SHELLS = ("bash", "powershell", "run_shell_command", "run_in_terminal")
_TAIL_BYTES = 1 << 18


class Event(NamedTuple):
    call: Call  # its id is empty where the agent gives none
    folders: list[str]  # the working folder, then any other roots of the workspace
    command: str | None  # for the shell
    seconds: float | None  # how long it ran, not counting any wait for permission
    logged: bool  # the agent's own log will tell of the call too
    log: str | None  # that log, if it is this thread's alone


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
        if subfolder := _first(arguments, "dir_path", "workdir"):
            folders[0] = absolute(subfolder, folders[0])
    duration = _first(payload, "duration_ms", "duration")
    seconds = duration / 1000 if isinstance(duration, int | float) else None
    log = None if "agent_id" in payload else payload.get("transcript_path")
    if agent == "copilot":
        log = os.path.join(_copilot_sessions(), call.conversation, "events.jsonl")
    return Event(call, folders, command, seconds, _is_logged(agent, payload), log)


def logged_model(event: Event) -> str | None:
    """Gemini CLI and Copilot tell their hooks no model, so take the last that the log names."""
    if not event.log or not os.path.isfile(event.log):
        return None
    with open(event.log, "rb") as file:
        file.seek(max(0, os.path.getsize(event.log) - _TAIL_BYTES))
        rows = file.readlines()
    for line in reversed(rows):
        with suppress(*UNREADABLE):
            row = json.loads(line)
            if model := model_name((_first(row, "message", "data") or row).get("model")):
                return model
    return None


def edits(event: Event, payload: Payload) -> Iterator[Edit]:
    """Yield what an edit tool wrote, where the agent's log tells less or nothing."""
    call, tool = event.call, _tool(payload)
    if call.agent == "cursor" and "edits" in payload:
        yield _cursor_edit(call._replace(id=new_id()), payload)
    elif call.agent == "codex" and tool == "apply_patch" and not event.logged and call.id:
        from agent_git.sources.shared import patches

        yield from patches.apply_patch(call, _arguments(payload)["command"], event.folders[0])
    elif call.agent == "claude-code" and tool in ("Write", "Edit") and call.id:
        result = payload["tool_response"]
        # A subagent's log lacks the earlier text.
        wanted = "agent_id" in payload or not event.logged
        if wanted and not result.get("staged") and not result.get("userModified"):
            yield _claude_edit(call, result, event.folders[0])


def new_id() -> str:
    return f"hook-{os.urandom(8).hex()}"


def _claude_edit(call: Call, result: Payload, cwd: str) -> Edit:
    before = "" if result.get("type") == "create" else result.get("originalFile")
    edit = Edit(call, absolute(result["filePath"], cwd), before)
    if "content" in result:
        return edit._replace(after=result["content"])
    hunk = Hunk(result["oldString"], result["newString"], True, bool(result.get("replaceAll")))
    return edit._replace(hunks=(hunk,))


def _cursor_edit(call: Call, payload: Payload) -> Edit:
    from agent_git.triggers.agent_snapshot import read_text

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


def _copilot_sessions() -> str:
    return os.path.join(registry.folders("copilot")[0], "session-state")


def _is_logged(agent: str, payload: Payload) -> bool:
    if agent == "copilot":
        return _tool(payload) == "run_in_terminal" or os.path.isdir(_copilot_sessions())
    # Cursor's transcripts do not say what succeeded.
    return agent != "cursor" and os.path.isfile(payload.get("transcript_path") or "")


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
