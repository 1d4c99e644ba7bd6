"""Reads Cursor's agent transcripts, which hold no results, call ids, times, models or folder."""

import json
import os
from collections.abc import Iterable, Iterator
from hashlib import sha256

from agent_git.agents import captures
from agent_git.agents.cursor.rejections import Rejections
from agent_git.agents.listing import CURSOR_TRANSCRIPTS, cursor_workspace
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import driver, jsonl, tools, whole_files
from agent_git.agents.shared.reader import LogItem, Outcome, Reader, Tool, ToolCall
from agent_git.findings import Edit, Finding, Message
from agent_git.formats.fields import Row, dig, list_at, prose

_TOOLS: dict[str, Tool] = {
    "Write": tools.write,
    "StrReplace": tools.replace,
    "MultiStrReplace": tools.replace,
    "ApplyPatch": tools.patch,
    "Delete": tools.delete,
    "Shell": tools.command,
}


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    reader = CursorReader(log)
    project = log.rpartition(os.sep + CURSOR_TRANSCRIPTS + os.sep)[0]
    # If the workspace is not known, relative paths start where they can match nothing.
    reader.cwd = cursor_workspace(os.path.basename(project), scope) or project
    # Recognising a rejection takes the text of earlier edits, which no bookmark may keep.
    return driver.reread_lines(reader, bookmark, scope)


def messages(log: str, conversation: str) -> Iterator[Message]:
    return driver.messages(CursorReader(log), jsonl.rows(log), conversation)


class CursorReader(Reader):
    agent = "cursor"
    tools = _TOOLS
    dates_each_call = False

    def __init__(self, log: str) -> None:
        super().__init__(log)
        self.conversation = os.path.basename(log).removesuffix(".jsonl")
        self._was_captured = captures.replaces_log(self.conversation)
        self._rejections = Rejections()
        self._prompt_digest: str | None = None
        self._repeats: dict[str, int] = {}

    def translate(self, row: Row) -> Iterator[LogItem]:
        role, words = row.get("role"), _words(row)
        if role == "user":
            self._prompt_digest = _digest(words)
            yield from self._rejections.after_prompt(words)
        else:
            yield from self._rejections.after_reply(words)
        if words and role in ("user", "assistant"):
            yield Message(role, words)
        calls = [b for b in list_at(row, "message", "content") if dig(b, "type") == "tool_use"]
        if calls:
            self._rejections.begin_step()
        for call in calls:
            yield self.tool_call(self._name(call), call["name"], call.get("input"), None, result={})

    def outcome(self, call: ToolCall) -> Outcome:
        return "not logged"

    def revise(self, call: ToolCall, found: list[Finding]) -> list[Finding]:
        if self._was_captured:
            return []
        revised: list[Finding] = []
        for finding in found:
            if isinstance(finding, Edit):
                revised += self._rejections.after_edit(finding)
            revised.append(finding)
        return revised

    def last_active(self, newest_rows: Iterable[Row]) -> float | None:
        return whole_files.modified(self.log)

    def _name(self, call: Row) -> str:
        """Name a call after its prompt and its content, so that a copy of it has the same name."""
        digest = _digest([self._prompt_digest, call.get("name"), call.get("input")])
        self._repeats[digest] = self._repeats.get(digest, 0) + 1
        return f"{digest}-{self._repeats[digest]}"


def _words(row: Row) -> str:
    words = prose(dig(row, "message", "content"))
    typed = words.partition("<user_query>")[2].partition("</user_query>")[0]
    return (typed or words).replace("[REDACTED]", "").strip()


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]
