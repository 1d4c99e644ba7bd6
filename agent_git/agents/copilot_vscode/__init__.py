"""Reads Copilot's chats in VS Code and, for a chat that has no file, its transcript."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from agent_git.agents.copilot import SHELL_TOOLS, CopilotReader
from agent_git.agents.copilot_vscode import applied_edits, chat_file
from agent_git.agents.listing import VS_CODE_TRANSCRIPTS
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import driver, jsonl, tools, whole_files
from agent_git.agents.shared.reader import LogItem, Outcome, Reader, ToolCall
from agent_git.findings import Call, Finding, Message
from agent_git.formats.fields import (
    UNREADABLE,
    Row,
    absolute,
    dig,
    list_at,
    model_name,
    prose,
    timestamp,
    total,
)

_DENIED, _SKIPPED = 0, 5  # VS Code's numbers for two answers to a request for permission


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    workspace = _workspace_folder(log)
    if _is_transcript(log):  # it has the CLI's events, without a folder or a model
        reader = CopilotReader(log)
        reader.cwd = workspace
        yield from driver.read_lines(reader, bookmark, scope)
        return
    ran_nearby = bool(workspace) and scope.overlaps(workspace)
    if ran_nearby or jsonl.Log(log, bookmark).concerns(scope):
        # The file is rewritten now and then, and earlier requests change, so it is read whole.
        chat, skips = chat_file.load(log)
        yield from skips
        requests = list_at(chat, "requests")
        yield from driver.read_rows(ChatReader(log, chat, workspace), requests, bookmark, scope)


def messages(log: str, conversation: str) -> Iterator[Message]:
    if _is_transcript(log):
        return driver.messages(CopilotReader(log), jsonl.rows(log), conversation)
    chat, _ = chat_file.load(log)
    return driver.messages(ChatReader(log, chat, ""), list_at(chat, "requests"), conversation)


class ChatReader(Reader):
    """A row is a request: a prompt and all that followed. Its calls have no results to pair."""

    agent = CopilotReader.agent

    def __init__(self, log: str, chat: Row, workspace: str) -> None:
        super().__init__(log)
        file_name = os.path.splitext(os.path.basename(log))[0]
        self.conversation, self.cwd = prose(chat.get("sessionId")) or file_name, workspace
        self._created = chat.get("creationDate")
        self._requests_read = 0
        self._time: float | None = None

    def translate(self, row: Row) -> Iterator[LogItem]:
        number, self._requests_read = self._requests_read, self._requests_read + 1
        self._time = timestamp(row.get("timestamp") or self._created)
        self.model = model_name(row.get("modelId"))
        if self.for_transcript:
            yield from self._transcript(row)
            return
        request = self.identify(row.get("requestId", f"{self.conversation}-{number}"), self._time)
        yield from applied_edits.findings(request, row, self._calls(row))
        if self.cwd:
            for call in self._commands(request, row):
                yield from tools.findings(call, SHELL_TOOLS)

    def last_active(self, newest_rows: Iterable[Row]) -> float | None:
        return self._time

    def _transcript(self, row: Row) -> Iterator[LogItem]:
        yield Message("user", prose(row["message"]["text"]), self._time)
        yield from self._calls(row)
        words = "".join(prose(part.get("value")) for part in chat_file.response_parts(row, None))
        usage = dig(row, "result", "usage")
        sent, received = total(usage, "promptTokens"), total(usage, "completionTokens")
        yield self.reply(words, self._time, sent, received)

    def _calls(self, row: Row) -> list[ToolCall]:
        calls = []
        for each_round in list_at(row, "result", "metadata", "toolCallRounds"):
            for call in list_at(each_round, "toolCalls"):
                name, arguments = call.get("id", ""), tools.decoded(call.get("arguments"))
                calls.append(self.tool_call(name, call.get("name", ""), arguments, self._time))
        return calls

    def _commands(self, request: Call, row: Row) -> Iterator[ToolCall]:
        """Yield the commands that the response shows, or else those that the model asked for."""
        invocations = chat_file.response_parts(row, "toolInvocationSerialized")
        shown = [
            part for part in invocations if dig(part, "toolSpecificData", "kind") == "terminal"
        ]
        for number, part in enumerate(shown):
            if _was_permitted(part):
                identity = request._replace(id=f"{request.id}:terminal-{number}")
                command, outcome = _command_and_outcome(part["toolSpecificData"])
                arguments = {"command": command}
                yield ToolCall(identity, "", "run_in_terminal", arguments, self.cwd, None, outcome)
        if not shown:
            for call in self._calls(row):
                if call.tool in SHELL_TOOLS:
                    yield call._replace(outcome="uncertain")  # it may have been refused


def _was_permitted(invocation: Row) -> bool:
    answer = invocation.get("isConfirmed", True)
    if isinstance(answer, dict):
        return answer.get("type") not in (_DENIED, _SKIPPED)
    return bool(answer)


def _command_and_outcome(terminal: Row) -> tuple[object, Outcome]:
    line = terminal.get("commandLine") or {"original": terminal["command"]}
    if line.get("userEdited"):
        return line["userEdited"], "uncertain"  # some of its text is a person's
    code = dig(terminal, "terminalCommandState", "exitCode")
    if code is None:
        return line["original"], "not logged"
    return line["original"], "done" if code == 0 else "nonzero exit"


def _is_transcript(log: str) -> bool:
    return os.path.dirname(log).endswith(VS_CODE_TRANSCRIPTS)


def _workspace_folder(log: str) -> str:
    """Return the local folder that the log's window had open, or an empty string."""
    storage = os.path.dirname(os.path.dirname(log))
    if _is_transcript(log):
        storage = os.path.dirname(storage)
    uri = prose(whole_files.read_object(os.path.join(storage, "workspace.json")).get("folder"))
    with suppress(*UNREADABLE):
        if uri.startswith("file:"):
            return absolute(uri)
    return ""
