"""Reads Codex's logs, which it calls rollouts.

A call can be logged twice: as what the model asked for, with its output in a later row, and as a
report of what really happened. The report comes before the output, and so takes its place. Older
releases write no reports, and nor does a command that the sandbox stops.
"""

import os
import re
import zlib
from collections.abc import Iterator

from agent_git.agents.codex import toolset
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import driver, jsonl, tools
from agent_git.agents.shared.reader import FileView, LogItem, Outcome, Reader, ToolCall
from agent_git.findings import Finding, Message, PossibleEdit
from agent_git.formats.fields import (
    Row,
    absolute,
    count,
    dig,
    model_name,
    optional_timestamp,
    prose,
    text,
    timestamp,
    total,
)

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_COMMAND_REPORTS = ("CommandExecution", "exec_command_end")
_MAX_REMEMBERED = 50  # turns, and commands
_ID_LENGTH = 36


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    return driver.read_lines(CodexReader(log), bookmark, scope)


def messages(log: str, conversation: str) -> Iterator[Message]:
    return driver.messages(CodexReader(log), jsonl.rows(log), conversation)


def parent(log: str, conversation: str) -> str | None:
    header = next(jsonl.rows(log), {})
    return prose(dig(header, "payload", "parent_thread_id")) or None


class CodexReader(Reader):
    agent = "codex"
    markers = (
        b'"call_id"',
        b'"turn_context"',
        b'"FileChange"',
        b'"CommandExecution"',
        b'"changes"',
    )
    saved = (
        *Reader.saved,
        "has_header",
        "first_own_row",
        "provider",
        "models",
        "reported_commands",
    )

    def __init__(self, log: str) -> None:
        super().__init__(log)
        self.tools = toolset.TOOLS | {toolset.SCRIPT: self._script}
        # Should the first row be damaged, the file's name still ends with the conversation's id.
        self.conversation = os.path.basename(log).split(".")[0][-_ID_LENGTH:]
        self.has_header = False
        self.first_own_row = 0  # a subagent's log starts with a copy of its parent's rows
        self.provider = ""
        self.models: dict[str, str | None] = {}  # by turn
        self.reported_commands: list[int] = []  # as checksums
        self._asked: set[str] = set()
        self._tokens_so_far: object = None

    def translate(self, row: Row) -> Iterator[LogItem]:
        payload = row.get("payload")
        if not isinstance(payload, dict):
            return
        if row["type"] == "session_meta" and not self.has_header:  # a second one is the parent's
            self._read_header(payload)
        elif row["type"] == "turn_context":
            self._begin_turn(payload)
        if "ordinal" in row and count(row["ordinal"]) < self.first_own_row:
            return
        body, time = payload.get("item") or payload, optional_timestamp(row.get("timestamp"))
        kind = str(body.get("type"))
        if kind in ("UserMessage", "user_message"):
            yield Message("user", prose(body.get("content") or body.get("message")), time)
        elif kind == "message" and body.get("role") == "assistant":
            yield self.reply(prose(body.get("content")), time)
        elif kind == "token_count" and body.get("info"):
            yield from self._token_count(body["info"], time)
        elif kind in _CALLS:
            yield from self._request(row, body)
        elif kind.endswith("_output"):
            yield self.tool_result(_logged_id(body), body, time)
        elif kind in _COMMAND_REPORTS:
            command = toolset.command_text(body["command"])
            self.reported_commands = [
                *self.reported_commands[-_MAX_REMEMBERED:],
                _checksum(command),
            ]
            arguments = {"cmd": command, "workdir": body.get("cwd")}
            yield from self._report(row, body, "exec_command", arguments)
        elif kind in toolset.PATCH_REPORTS or ("changes" in body and "item" in payload):
            arguments = {"path": list(body.get("changes") or ())}
            yield from self._report(row, body, "apply_patch", arguments)

    def outcome(self, call: ToolCall) -> Outcome:
        return toolset.outcome(call)

    def view(self, call: ToolCall) -> FileView | None:
        """Codex has no tool for reading files, and uses `cat`."""
        if call.tool not in toolset.SHELLS:
            return None
        cat = re.fullmatch(r"""cat ['"]?([\w./][\w./-]*)['"]?""", toolset.command_of(call))
        if not cat:
            return None
        _, printed = toolset.exit_code_and_output(call)
        was_cut = re.search(r"\d+ \w+ truncated|omitted \d+", printed)
        path = absolute(cat[1], tools.in_own_folder(call).cwd)
        return FileView(path=path, text=printed if printed and not was_cut else None)

    def _read_header(self, header: Row) -> None:
        self.conversation, self.has_header = text(header["id"]), True
        self.first_own_row = count(header.get("subagent_history_start_ordinal"))
        self.provider = prose(header.get("model_provider"))
        self.cwd = absolute(header["cwd"])

    def _begin_turn(self, context: Row) -> None:
        self.model = model_name(context.get("model"), self.provider)
        self.models = dict(list(self.models.items())[-_MAX_REMEMBERED:])
        self.models[prose(context.get("turn_id"))] = self.model
        self.cwd = absolute(context.get("cwd") or self.cwd)

    def _token_count(self, info: Row, time: float | None) -> Iterator[Message]:
        so_far, usage = info.get("total_token_usage"), info["last_token_usage"]
        if so_far is None or so_far != self._tokens_so_far:  # the row is often repeated
            self._tokens_so_far = so_far
            yield self.reply("", time, total(usage, "input_tokens"), total(usage, "output_tokens"))

    def _request(self, row: Row, body: Row) -> Iterator[ToolCall]:
        tool = body.get("name", "local_shell")
        arguments = body.get("input") or body.get("arguments") or body.get("action")
        if tool != toolset.SCRIPT:
            self._asked.add(_logged_id(body))
            yield self._call(row, body, tool, tools.decoded(arguments))
        elif not self.for_transcript:  # which shows the calls that the script made instead
            yield self._call(row, body, tool, arguments)

    def _report(self, row: Row, body: Row, tool: str, arguments: Row) -> Iterator[ToolCall]:
        """A report has the id of the model's own call, but not of the script that caused it."""
        is_already_told = self.for_transcript and _logged_id(body) in self._asked
        if not is_already_told:
            yield self._call(row, body, tool, arguments)._replace(result=body)

    def _call(self, row: Row, body: Row, tool: object, arguments: object) -> ToolCall:
        payload = row["payload"]
        time = timestamp(payload.get("started_at_ms") or row["timestamp"])
        call = self.tool_call(_logged_id(body), tool, arguments, time)
        # A command can end, and be reported, after the next turn has begun with another model.
        model = self.models.get(payload.get("turn_id"), self.model)
        return call._replace(identity=call.identity._replace(model=model))

    def _script(self, call: ToolCall) -> Iterator[PossibleEdit]:
        """Doubt what a script may write until reports have told what it did."""
        inner_calls = toolset.calls_in_script(call)
        if call.outcome != "running":
            inner_calls = [inner for inner in inner_calls if self._lacks_report(inner)]
        found = [each for inner in inner_calls for each in toolset.TOOLS[inner.tool](inner)]
        yield tools.doubt(call.identity, found)

    def _lacks_report(self, call: ToolCall) -> bool:
        """A command that the sandbox stopped has no report, though it may have written."""
        if call.tool not in toolset.SHELLS:
            return False
        command = toolset.command_of(call)
        is_patch = re.match(r"\s*apply_patch\b", command)  # Codex reports it as one
        return not is_patch and _checksum(command) not in self.reported_commands


def _logged_id(body: Row) -> str:
    return text(body.get("call_id") or body["id"])


def _checksum(command: str) -> int:
    return zlib.crc32(command.encode(errors="replace"))
