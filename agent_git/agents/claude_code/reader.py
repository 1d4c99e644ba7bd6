"""Reads Claude Code's logs."""

import re
from collections.abc import Iterable, Iterator

from agent_git.agents.call_ids import is_unique, unique_id
from agent_git.agents.claude_code import toolset
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import driver, tools
from agent_git.agents.shared.reader import FileView, LogItem, Outcome, Reader, ToolCall
from agent_git.findings import Edit, Finding, Message
from agent_git.formats.fields import Row, absolute, model_name, optional_timestamp, text, timestamp

# `skim` looks for these in a row's bytes. The first finds `tool_use"` and `tool_use_id`.
_CALL_OR_RESULT = re.compile(rb'_use(?:"|_id": ?"(?P<answered>[^"]*))')
_CALL_IDS = rb'"id": ?"(?!msg_)([^"]*)'
_PARTIAL_READ = rb'Read","input":\{"file_path":"[^"]*","(?:offset|limit)"'
_OTHER_TOOLS = rb'(?:Agent|Glob|Grep|Task\w*|TodoWrite|Web\w+)"'
_USEFUL_TOOL = re.compile(rb'name": ?"(?!%b|%b)' % (_PARTIAL_READ, _OTHER_TOOLS))
_LINE_ONE = rb'" *1(?:\\t|\\u2192|\xe2\x86\x92)'  # as Read numbers it, before a tab or an arrow
_TYPE_BYTES = 1000  # a `call-started` row gives its type this near to its start


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    return driver.read_lines(ClaudeReader(log), bookmark, scope)


def messages(log: str, conversation: str) -> Iterator[Message]:
    from agent_git.agents.claude_code import transcript  # which no commit needs

    return transcript.messages(log, conversation)


class ClaudeReader(Reader):
    agent = "claude-code"
    tools = toolset.TOOLS
    viewing_tools = ("Read",)
    saved = (*Reader.saved, "began", "last_started")

    def __init__(self, log: str) -> None:
        super().__init__(log)
        self.began: float | None = None  # the time of the log's first row
        self.last_started: str | None = None  # the call that was most recently permitted to run
        self._whole_reads: set[str] = set()  # that have no result yet
        # Each row of a subagent's progress repeats all its earlier messages.
        self._calls_met: set[str] = set()
        self._results_met: set[str] = set()
        self._original_conversations: dict[str, str] | None = None

    def translate(self, row: Row) -> Iterator[LogItem]:
        if self.began is None and "timestamp" in row:
            self.began = timestamp(row["timestamp"])
        if row.get("type") == "call-started":
            yield from self._announcement(row)
        for message in _messages_in(row):
            if message.get("cwd") and message["cwd"] != self.cwd:
                self.cwd = absolute(message["cwd"])
            if isinstance(message.get("sessionId"), str):
                self.conversation = message["sessionId"]
            if message["type"] == "assistant":
                self.model = model_name(message["message"].get("model"))
            yield from self.translate_message(message)

    def translate_message(self, message: Row) -> Iterator[LogItem]:
        for call in self.new_calls(message):
            self._whole_reads.discard(call.logged_id)  # a short id may be in use again
            if call.tool == "Read":
                if not _reads_whole_file(call):
                    self.ignored_calls.add(call.logged_id)
                    continue
                self._whole_reads.add(call.logged_id)
            yield self._in_original_conversation(call)
        for block in blocks(message, "tool_result"):
            logged_id = text(block["tool_use_id"])
            time = None if is_unique(logged_id) else optional_timestamp(message.get("timestamp"))
            if (name := unique_id(logged_id, time)) not in self._results_met:
                self._results_met.add(name)
                self._whole_reads.discard(logged_id)
                yield self.tool_result(logged_id, {**message, "block": block}, time)

    def new_calls(self, message: Row) -> Iterator[ToolCall]:
        for block in blocks(message, "tool_use"):
            time = timestamp(message["timestamp"])
            call = self.tool_call(block["id"], block["name"], block.get("input"), time)
            if call.identity.id not in self._calls_met:
                self._calls_met.add(call.identity.id)
                yield call

    def outcome(self, call: ToolCall) -> Outcome:
        return toolset.outcome(call)

    def view(self, call: ToolCall) -> FileView | None:
        if call.tool != "Read":
            return None
        was_skimmed = not call.result
        return FileView(path=call.path, text=None if was_skimmed else toolset.text_read(call))

    def revise(self, call: ToolCall, found: list[Finding]) -> list[Finding]:
        """A command that commits has no result until our hook returns, so count it as it starts."""
        has_started = call.outcome == "running" and call.logged_id == self.last_started
        if has_started and call.tool in toolset.SHELLS:
            from agent_git.formats import shell

            if shell.commits(str(call.argument("command"))):
                so_far = tools.findings(call._replace(outcome="not logged"), self.tools)
                return [*(finding for finding in so_far if isinstance(finding, Edit)), *found]
        return found

    def skim(self, line: bytes) -> Iterable[LogItem] | None:
        """Most of a log's bytes are results that are of no use, or files that were only read."""
        if not self.cwd:
            return None
        has_calls, reads = False, []
        for found in _CALL_OR_RESULT.finditer(line):
            if found["answered"] is None:
                has_calls = True
                continue
            logged_id = found["answered"].decode(errors="replace")
            if logged_id in self._whole_reads:
                reads.append(logged_id)
            elif logged_id not in self.ignored_calls and logged_id not in self._results_met:
                return None
        if has_calls:
            return None if reads or self._has_useful_call(line) else ()
        if reads:
            return [self._skimmed_read(reads[0], line)] if len(reads) == 1 else None
        return None if b"call-started" in line[:_TYPE_BYTES] else ()

    def _has_useful_call(self, line: bytes) -> bool:
        if not _USEFUL_TOOL.search(line):
            self.ignored_calls |= _call_ids(line)
            return False
        may_be_repeats = b"agent_progress" in line
        return not (may_be_repeats and _call_ids(line) <= self._calls_met)

    def _skimmed_read(self, logged_id: str, line: bytes) -> LogItem:
        """Make a result without the file's text. The row is decoded if the file is overwritten."""
        self._whole_reads.discard(logged_id)
        self._results_met.add(unique_id(logged_id, None))
        content = {} if re.search(_LINE_ONE, line) else {"block": {"is_error": True}}
        return self.tool_result(logged_id, content, None)

    def _announcement(self, row: Row) -> Iterator[ToolCall]:
        """This row is written as a call starts, and can reach the disk before the call's own."""
        self.last_started = text(row["toolUseId"])
        time = timestamp(row["timestamp"])
        call = self.tool_call(self.last_started, row["name"], row.get("input"), time)
        if call.identity.id not in self._calls_met and self.conversation:
            yield call._replace(is_announcement=True)

    def _in_original_conversation(self, call: ToolCall) -> ToolCall:
        """A call that is older than its log was copied into it by a fork."""
        if self.began is None or call.identity.time >= self.began:
            return call
        if self._original_conversations is None:
            from agent_git.agents.claude_code import forks

            self._original_conversations = forks.original_conversations(self.log, self.began)
        original = self._original_conversations.get(call.identity.id, self.conversation)
        return call._replace(identity=call.identity._replace(conversation=original))


def blocks(message: Row, kind: str) -> list[Row]:
    content = message["message"]["content"]
    if isinstance(content, str):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") == kind]


def _messages_in(row: Row) -> list[Row]:
    """A row is one message, or none, or holds those of a subagent that reports through it."""
    rows = [row]
    if row.get("type") == "progress" and row["data"].get("type") == "agent_progress":
        outer: Row = {key: row[key] for key in ("cwd", "sessionId", "timestamp") if key in row}
        inner = [*(row["data"].get("normalizedMessages") or ()), row["data"]["message"]]
        rows = [{**outer, **each, "isSidechain": True} for each in inner]
    return [each for each in rows if each.get("type") in ("user", "assistant")]


def _call_ids(line: bytes) -> set[str]:
    return {name.decode(errors="replace") for name in re.findall(_CALL_IDS, line)}


def _reads_whole_file(call: ToolCall) -> bool:
    return isinstance(call.arguments, dict) and call.arguments.keys() == {"file_path"}
