"""Qwen Code: `projects/<folder>/chats/*.jsonl`. It has Gemini CLI's tools and a log of its own."""

from collections.abc import Iterator
from typing import Any

from agent_git.agents.gemini_cli import toolset
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.qwen_code import AGENT
from agent_git.agents.shared import jsonl, tools
from agent_git.agents.shared.call_reader import ToolLog
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.stores import dig, items
from agent_git.agents.shared.tools import Use
from agent_git.formats.fields import absolute, count, model_name, prose, text, timestamp
from agent_git.model import Call, Finding, Message


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    return _Chat(log, cursor, scope).read()


def messages(log: str, conversation: str) -> Iterator[Message]:
    def parse(row: Row) -> Iterator[Message]:
        said = prose([part for part in row["message"]["parts"] if not dig(part, "thought")])
        time = timestamp(row["timestamp"])
        if row["type"] == "user":
            yield Message("user", said, time)
        elif row["type"] == "assistant":
            keys = ("promptTokenCount", "candidatesTokenCount")
            sent, made = (count(dig(row, "usageMetadata", key)) for key in keys)
            yield Message("assistant", said, time, model_name(row.get("model")), None, sent, made)
            yield from (_use(row, asked).message() for asked in _parts(row, "functionCall"))

    return jsonl.messages(log, parse)


class _Chat(ToolLog):
    agent = AGENT
    readers = toolset.READERS

    def wanted(self, line: bytes) -> bool:
        return b'"function' in line or "conversation" not in self.cursor

    def parse(self, row: Row) -> Iterator[Finding]:
        self.cursor.update(conversation=text(row["sessionId"]), cwd=absolute(row["cwd"]))
        for asked in _parts(row, "functionCall"):
            self.asked(_use(row, asked))
        for answer in _parts(row, "functionResponse"):
            use, result = (
                self.answered(answer.get("id") or answer["name"]),
                row.get("toolCallResult"),
            )
            status, display = dig(result, "status"), dig(result, "resultDisplay")
            use = toolset.finished(use, status, display, answer.get("response"))
            yield from tools.findings(use, self.readers)


def _parts(row: Row, kind: str) -> list[Any]:
    return [part[kind] for part in items(row.get("message"), "parts") if dig(part, kind)]


def _use(row: Row, asked: Row) -> Use:
    time = timestamp(row["timestamp"])
    name = tools.call_id(asked.get("id") or asked["name"], time)  # a fork copies both
    call = Call(AGENT, text(row["sessionId"]), name, time, model_name(row.get("model")))
    return Use(call, text(asked["name"]), asked.get("args"), absolute(row["cwd"]))
