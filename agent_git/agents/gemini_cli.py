"""Reads Gemini CLI's logs: JSON Lines or, from older releases, one JSON object."""

import os
import re
from collections.abc import Iterable, Iterator

from agent_git.agents.listing import gemini_start_folders
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import driver, jsonl, tools, whole_files
from agent_git.agents.shared.reader import LogItem, Outcome, Reader, Tool, ToolCall
from agent_git.findings import Edit, Finding, Message, PossibleEdit, Skip
from agent_git.formats.fields import (
    UNREADABLE,
    Row,
    absolute,
    dig,
    is_folder,
    list_at,
    model_name,
    optional_text,
    prose,
    text,
    timestamp,
    total,
)

_SHELL = "run_shell_command"
_OUTCOMES: dict[str, Outcome] = {
    "success": "done",
    "error": "failed",
    "cancelled": "failed",
    **dict.fromkeys(("validating", "scheduled", "awaiting_approval", "executing"), "running"),
}


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    reader = GeminiReader(log)
    reader.cwd = _start_folder(log, scope)
    if log.endswith(".jsonl"):
        yield from driver.read_lines(reader, bookmark, scope)
        return
    from agent_git.agents.shared import mentions

    data = whole_files.read_bytes(log)
    if not mentions.concerns(data, reader.cwd, scope):
        return
    if document := whole_files.decode_object(data):
        rows = [{"sessionId": document.get("sessionId")}, *_messages_in(document)]
        yield from driver.read_rows(reader, rows, bookmark, scope)
    else:
        yield Skip("not a JSON object")


def messages(log: str, conversation: str) -> Iterator[Message]:
    # A message is written again at each change of state, and only its last version is wanted.
    latest: dict[str, Row] = {}
    for row in jsonl.rows(log) if log.endswith(".jsonl") else [whole_files.read_object(log)]:
        if "sessionId" in row:
            latest["header"] = {"sessionId": row["sessionId"]}
        latest |= {str(dig(message, "id")): message for message in _messages_in(row)}
    return driver.messages(GeminiReader(log), latest.values(), conversation)


def parent(log: str, conversation: str) -> str | None:
    """A subagent's log is in a folder that is named after its parent."""
    folder = os.path.basename(os.path.dirname(log))
    return None if folder == "chats" else folder


def result_of(status: object, response: object) -> Row:
    """Join a result's two parts: what the user was shown, and what the model was sent."""
    display = dig(status, "resultDisplay")
    return {"status": dig(status, "status"), "display": display, "response": response}


def outcome_of(call: ToolCall) -> Outcome:
    status, response = call.result["status"], call.result["response"]
    outcome = _OUTCOMES.get(str(status), "unknown status")
    if call.tool != _SHELL:
        return outcome
    # A command's exit code shows only in the text that was sent to the model.
    output = str(dig(response, "output") or dig(response, "error"))
    if outcome != "running" and re.search(r"(?m)^Exit Code: -?[1-9]", output):
        return "nonzero exit"
    if status == "cancelled" or re.search(r"Command was (automatically )?cancelled", output):
        return "uncertain"
    return outcome


def _edit(call: ToolCall) -> Iterator[Edit | PossibleEdit]:
    """A person can alter an edit before accepting it."""
    edit = _as_written(call)
    proposed = call.argument("ai_proposed_content")
    counts = dig(call.result, "display", "diffStat")
    if proposed is not None:
        yield edit._replace(proposed=text(proposed))
    elif call.argument("modified_by_user"):
        yield PossibleEdit(call.identity, (edit.path,))  # the arguments are now the person's text
    elif dig(counts, "user_added_lines") or dig(counts, "user_removed_lines"):
        yield edit._replace(proposed=tools.written_text(call))
    else:
        yield edit


def _as_written(call: ToolCall) -> Edit:
    """Prefer the file in the result to the arguments: `replace` matches loosely and re-indents."""
    display, is_write = dig(call.result, "display"), call.tool == "write_file"
    after = dig(display, "newContent")
    if not isinstance(after, str) or display.get("truncatedForSession"):
        return next(tools.write(call) if is_write else tools.replace(call))
    path = absolute(display["filePath"], call.cwd) if "filePath" in display else call.path
    before = optional_text(display.get("originalContent"))
    if before is None and (display.get("isNewFile") or "originalContent" in display):
        before = ""
    return Edit(call.identity, path, before, after, targeted=not is_write)


TOOLS: dict[str, Tool] = {
    **dict.fromkeys(("write_file", "replace", "edit"), _edit),
    _SHELL: lambda call: tools.command(call, dig(call.result, "display") or ""),
}


class GeminiReader(Reader):
    """Messages that were rewound count too, since their edits reached the disk."""

    agent = "gemini-cli"
    tools = TOOLS
    saved = ("conversation",)

    def __init__(self, log: str) -> None:
        super().__init__(log)
        self.conversation = os.path.splitext(os.path.basename(log))[0]  # if the header is damaged

    def translate(self, row: Row) -> Iterator[LogItem]:
        if row.get("sessionId"):
            self.conversation = text(row["sessionId"])
        for message in _messages_in(row):
            try:
                yield from self._translate_message(message)
            except UNREADABLE:
                if message is row:
                    raise
                yield Skip(jsonl.UNREADABLE_ROW)  # the other messages in the row still count

    def outcome(self, call: ToolCall) -> Outcome:
        return outcome_of(call)

    def _translate_message(self, message: Row) -> Iterator[LogItem]:
        # A call has a timestamp too, but that moves to when it ended, which may be after a commit
        # that it made.
        words, time = prose(message.get("content")), timestamp(message["timestamp"])
        self.model, tokens = model_name(message.get("model")), message.get("tokens")
        if message.get("type") == "user" and words and not words.startswith("<session_context>"):
            yield Message("user", words, time)
        elif message.get("type") == "gemini":
            yield self.reply(
                words, time, total(tokens, "input"), total(tokens, "output", "thoughts")
            )
        for call in message.get("toolCalls") or ():
            result = result_of(call, dig(call, "result", 0, "functionResponse", "response"))
            yield self.tool_call(call["id"], call["name"], call.get("args"), time, result)


def _messages_in(row: Row) -> Iterable[Row]:
    """A row is one message, or holds a list of them, or changes something else."""
    if "type" in row:
        return [row]
    return list_at(row, "messages") or list_at(row, "$set", "messages")


def _start_folder(log: str, scope: Scope) -> str:
    """Find where relative paths start. Failing that, give a folder outside any worktree."""
    project = log.rpartition(f"{os.sep}chats{os.sep}")[0]
    marker = whole_files.read_bytes(os.path.join(project, ".project_root"))
    if is_folder(marked := marker.decode(errors="replace").strip()):
        return marked
    all_projects, name = os.path.split(project)
    if listed := gemini_start_folders(os.path.dirname(all_projects)).get(name):
        return listed
    from hashlib import sha256  # older releases named a project by this hash of its folder

    return next((r for r in scope.roots if sha256(os.fsencode(r)).hexdigest() == name), project)
