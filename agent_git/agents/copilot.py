"""Reads the event logs of GitHub Copilot's CLI. Copilot in VS Code has the same kinds of tool."""

import os
import re
from collections.abc import Iterable, Iterator

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import driver, jsonl, tools
from agent_git.agents.shared.reader import LogItem, Outcome, Reader, Tool, ToolCall
from agent_git.findings import Edit, Finding, Hunk, Message, PossibleEdit
from agent_git.formats import patches
from agent_git.formats.fields import (
    Row,
    absolute,
    dig,
    first_of,
    list_at,
    model_name,
    optional_timestamp,
    prose,
    text,
    timestamp,
    total,
)


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    return driver.read_lines(CopilotReader(log), bookmark, scope)


def messages(log: str, conversation: str) -> Iterator[Message]:
    return driver.messages(CopilotReader(log), jsonl.rows(log), conversation)


def _create(call: ToolCall) -> Iterator[Edit]:
    """Copilot refuses to create a file that exists."""
    yield Edit(call.identity, call.path, before="", after=tools.written_text(call))


def _patch(call: ToolCall) -> Iterator[Edit]:
    for edit in tools.patch(call):
        # As in `_create`, a file that the patch adds cannot have existed.
        yield edit._replace(path=absolute(edit.path), before="" if edit.after else None)


def _replace(call: ToolCall) -> Iterator[Edit]:
    """Read one replacement, or a list of them that may span several files."""
    by_path: dict[str, list[Hunk]] = {}
    for step in call.argument("replacements") or [call.arguments]:
        path = absolute(first_of(step, "path", "filePath"), call.cwd)
        if "old_str" in step:  # the CLI leaves out `new_str` to delete the text
            step = step | {"new_str": step.get("new_str") or ""}
        by_path.setdefault(path, []).append(tools.replacement(step))
    return (Edit(call.identity, path, hunks=tuple(hunks)) for path, hunks in by_path.items())


def _sketch(call: ToolCall) -> Iterator[PossibleEdit]:
    """The arguments are only a sketch, which a second model turns into the real text."""
    yield PossibleEdit(call.identity, (call.path,))


def _editor(call: ToolCall) -> Iterable[Edit | PossibleEdit]:
    """One tool stands for several, and its argument `command` says for which."""
    action = call.arguments["command"]
    return [] if action == "view" else EDIT_TOOLS.get(action, _sketch)(call)


EDIT_TOOLS: dict[str, Tool] = {
    **dict.fromkeys(("create", "create_file"), _create),
    **dict.fromkeys(("edit", "str_replace", "replace_string_in_file"), _replace),
    **dict.fromkeys(("insert_edit_into_file", "edit_notebook_file"), _sketch),
    "multi_replace_string_in_file": _replace,
    "insert": tools.insert,
    "apply_patch": _patch,
    "str_replace_editor": _editor,
}
SHELL_TOOLS: dict[str, Tool] = dict.fromkeys(
    ("bash", "powershell", "run_in_terminal"),
    lambda call: tools.command(call, prose(dig(call.result, "result", "content"))),
)


class CopilotReader(Reader):
    agent = "copilot"
    tools = EDIT_TOOLS | SHELL_TOOLS
    markers = (b'"tool.execution_', b'"session.')
    saved = (*Reader.saved, "models")

    def __init__(self, log: str) -> None:
        super().__init__(log)
        # Should the first row be damaged, the file or its folder is named after the conversation.
        is_in_own_folder = log.endswith("events.jsonl")
        named = os.path.dirname(log) if is_in_own_folder else log.removesuffix(".jsonl")
        self.conversation = os.path.basename(named)
        self.models: dict[str, str | None] = {}  # by subagent, since they share the log

    def translate(self, row: Row) -> Iterator[LogItem]:
        kind, data, subagent = text(row["type"]), row["data"], prose(row.get("agentId"))
        if kind.startswith("session."):
            self._follow_session(kind, data, subagent)
        self.model = model_name(data.get("model")) or self.models.get(subagent)
        time = optional_timestamp(row.get("timestamp"))
        if kind == "user.message" and not subagent:
            yield Message("user", prose(data.get("content")), time)
        elif kind == "assistant.message" and data.get("content"):
            yield self.reply(prose(data["content"]), time)
        elif kind == "session.usage_record" and (usage := data.get("usage")):
            self.model = model_name(dig(usage, "model"))
            yield self.reply("", time, total(usage, "inputTokens"), total(usage, "outputTokens"))
        elif kind == "tool.execution_complete":
            yield self.tool_result(data["toolCallId"], data, time)
        elif kind == "tool.execution_start":
            arguments, time = tools.decoded(data.get("arguments")), timestamp(row["timestamp"])
            call = self.tool_call(data["toolCallId"], data["toolName"], arguments, time)
            # What a person ran from the prompt belongs in the transcript, but is not the agent's.
            yield call.message() if data.get("isUserRequested") else call

    def outcome(self, call: ToolCall) -> Outcome:
        if call.result.get("isUserRequested") or call.result["success"] is not True:
            return "failed"
        if call.tool == "multi_replace_string_in_file":
            return "uncertain"  # it succeeds if any of its replacements does
        if call.tool not in SHELL_TOOLS:
            return "done"
        code = dig(call.result, "shellExecution", "exitCode")
        output = prose(dig(call.result, "result", "content"))
        if code is None and (printed := re.search(r"exit code (\d{1,3})>\s*$", output)):
            code = int(printed[1])
        if code is None:
            return "not logged"
        return "done" if code == 0 else "nonzero exit"

    def revise(self, call: ToolCall, found: list[Finding]) -> list[Finding]:
        if call.outcome == "failed" and not call.result.get("isUserRequested"):
            landed = list_at(call.result, "fileEdits")  # a patch can stop halfway
            return [
                PossibleEdit(call.identity, tuple(absolute(e["path"], call.cwd) for e in landed))
            ]
        if call.tool not in EDIT_TOOLS:
            return found
        diffs = _diffs(prose(dig(call.result, "result", "detailedContent")))
        return [_as_in_diff(each, diffs) if isinstance(each, Edit) else each for each in found]

    def skim(self, line: bytes) -> Iterable[LogItem] | None:
        if b'"tool.execution_complete"' in line:
            answered = re.findall(rb'"toolCallId": ?"([^"]*)', line)
            if self.ignored_calls.issuperset(name.decode(errors="replace") for name in answered):
                return ()
        return super().skim(line)

    def _follow_session(self, kind: str, data: Row, subagent: str) -> None:
        if kind == "session.start":
            self.conversation = text(data["sessionId"])
        if kind in ("session.start", "session.resume", "session.shutdown"):
            self.has_ended = kind == "session.shutdown"
        if cwd := dig(data, "context", "cwd") or data.get("cwd"):
            self.cwd = absolute(cwd)
        if model := data.get("newModel") or data.get("selectedModel"):
            self.models[subagent] = model_name(model)


def _as_in_diff(edit: Edit, diffs: dict[str, tuple[Hunk, ...]]) -> Edit:
    """Loose matching can change the text, so the result's diff outranks the arguments."""
    hunks = diffs.get(edit.path.replace(os.sep, "/").lstrip("/"))
    return edit._replace(hunks=hunks) if hunks and edit.hunks and not edit.moved_from else edit


def _diffs(details: str) -> dict[str, tuple[Hunk, ...]]:
    """Map each absolute path, less its first slash, to what changed there."""
    found = {}
    for section in details.split("\ndiff --git "):
        header = re.search(r"(?m)^\+\+\+ b/?(.+)", section)
        if header and (hunks := patches.unified_hunks(section)):
            *earlier, last = hunks
            # Copilot shows a file's final newline as one more empty line.
            if last.before.endswith("\n\n") and last.after.endswith("\n\n"):
                last = Hunk(last.before[:-1], last.after[:-1])
            found[header[1]] = (*earlier, last)
    return found
