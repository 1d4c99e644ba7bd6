"""Reads Qwen Code's logs. It is a fork of Gemini CLI, with the same tools and a log of its own."""

from collections.abc import Iterator

from agent_git.agents import gemini_cli
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import driver, jsonl
from agent_git.agents.shared.reader import LogItem, Outcome, Reader, ToolCall
from agent_git.findings import Finding, Message
from agent_git.formats.fields import (
    Row,
    absolute,
    dig,
    list_at,
    model_name,
    prose,
    text,
    timestamp,
    total,
)


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    return driver.read_lines(QwenReader(log), bookmark, scope)


def messages(log: str, conversation: str) -> Iterator[Message]:
    return driver.messages(QwenReader(log), jsonl.rows(log), conversation)


class QwenReader(Reader):
    agent = "qwen-code"
    tools = gemini_cli.TOOLS
    markers = (b'"function',)

    def translate(self, row: Row) -> Iterator[LogItem]:
        self.conversation, self.cwd = text(row["sessionId"]), absolute(row["cwd"])
        parts = list_at(row, "message", "parts")
        if not parts:
            return
        time = timestamp(row["timestamp"])
        words = prose([part for part in parts if not dig(part, "thought")])
        if row["type"] == "user":
            yield Message("user", words, time)
        elif row["type"] == "assistant":
            self.model, usage = model_name(row.get("model")), row.get("usageMetadata")
            sent, received = total(usage, "promptTokenCount"), total(usage, "candidatesTokenCount")
            yield self.reply(words, time, sent, received)
        for part in parts:
            if call := dig(part, "functionCall"):
                yield self.tool_call(_logged_id(call), call["name"], call.get("args"), time)
            elif answer := dig(part, "functionResponse"):
                result = gemini_cli.result_of(row.get("toolCallResult"), answer.get("response"))
                yield self.tool_result(_logged_id(answer), result, time)

    def outcome(self, call: ToolCall) -> Outcome:
        return gemini_cli.outcome_of(call)


def _logged_id(function: Row) -> object:
    """Some model servers give calls no id, and the result then names only the tool."""
    return function.get("id") or function["name"]
