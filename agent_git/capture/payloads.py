"""Reads the payload that an agent sends to a hook, in the dialect that its record describes."""

import json
import os
import time
from contextlib import suppress

from agent_git.agents import registry
from agent_git.findings import Call, logged_id
from agent_git.formats.fields import (
    UNREADABLE,
    Row,
    absolute,
    call_subject,
    first_of,
    model_name,
    text,
    without_slash_before_drive,
)

_SHELL_TOOLS = ("bash", "powershell", "shell", "run_shell_command", "run_in_terminal")
_TAIL_BYTES = 1 << 18  # of a log, in which the current call is looked for


class Payload:
    """What an agent tells a hook about a call, or about the end of a conversation."""

    def __init__(self, agent: str, fields: Row) -> None:
        self.hooks, self.fields = registry.HOOKS[agent], fields
        conversation = text(first_of(fields, *self.hooks.conversation_keys))
        # The call's id is empty where the agent gives none that its log would have too.
        call_id = text(first_of(fields, *self.hooks.call_id_keys) or "")
        self.call = Call(agent, conversation, call_id, time.time(), model_name(fields.get("model")))
        self.tool = text(first_of(fields, "tool_name", "toolName") or "")
        places = [fields.get("cwd"), *(fields.get("workspace_roots") or ())]
        # The working folder comes first, and then any other roots of the workspace.
        self.folders = [absolute(without_slash_before_drive(place)) for place in places if place]
        self.command: str | None = fields.get("command")  # Cursor's shell events name no tool
        if self.tool.lower() in _SHELL_TOOLS:
            self.command = text(self.arguments["command"])
            if subfolder := first_of(self.arguments, "dir_path", "workdir", "working_directory"):
                self.folders[0] = absolute(subfolder, self.folders[0])

    @property
    def arguments(self) -> Row:
        given = first_of(self.fields, "tool_input", "toolArgs")
        return dict(json.loads(given) if isinstance(given, str) else given)

    @property
    def seconds(self) -> float | None:
        """How long the call ran, not counting any wait for permission."""
        milliseconds = first_of(self.fields, "duration_ms", "duration")
        return milliseconds / 1000 if isinstance(milliseconds, int | float) else None

    def is_logged(self) -> bool:
        """Say whether the agent's log will tell as much about this call as the hook could."""
        if self.hooks.replace_log:
            return False
        tail = self._end_of_log()
        return bool(tail) and self.call.id.encode() in tail

    def logged_model(self) -> str | None:
        """Gemini CLI and Copilot tell their hooks no model, so take the last that the log names."""
        for line in reversed(self._end_of_log().splitlines()):
            with suppress(*UNREADABLE):
                row = json.loads(line)
                if model := model_name((first_of(row, "message", "data") or row).get("model")):
                    return model
        return None

    def call_to_store(self) -> Call:
        """Give the call the id that the log's reader gives it, so that the two count once."""
        from agent_git.agents.call_ids import is_unique

        call = self.call
        if not call.id:
            return call._replace(id=f"hook-{os.urandom(8).hex()}")
        log = self._subagents_log() or self._log()
        if is_unique(call.id) or not log:
            return call
        subject = call_subject(self.arguments).strip()
        transcript = list(registry.load(call.agent).messages(log, call.conversation))
        for message in reversed(transcript):
            name = message.call_id
            if name and logged_id(name) == call.id and message.text.endswith(subject):
                return call._replace(id=name)
        return call

    def _log(self) -> str | None:
        if path := self.fields.get("transcript_path"):
            return text(path)
        if self.hooks.default_log:
            name = self.hooks.default_log.format(conversation=self.call.conversation)
            return os.path.join(registry.folders(self.call.agent)[0], name)
        return None

    def _subagents_log(self) -> str | None:
        if not self.hooks.subagent_log or "agent_id" not in self.fields:
            return None
        parent = os.path.splitext(self._log() or "")[0]
        return self.hooks.subagent_log.format(parent=parent, subagent=self.fields["agent_id"])

    def _end_of_log(self) -> bytes:
        """A subagent's separate log is passed over, since it lacks the details of results."""
        log = self._log()
        if not log or self._subagents_log() or not os.path.isfile(log):
            return b""
        with open(log, "rb") as file:
            file.seek(max(0, os.path.getsize(log) - _TAIL_BYTES))
            return file.read()


def is_from_another_agent(agent: str, fields: Row) -> bool:
    """Cursor, for one, runs Claude Code's hooks as well as its own."""
    others = (hooks for name, hooks in registry.HOOKS.items() if name != agent)
    return any(hooks.signature_key in fields for hooks in others)
