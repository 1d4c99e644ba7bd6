"""Adds to Claude Code's reader what only a transcript needs: prompts, replies and tokens."""

from collections.abc import Iterator

from agent_git.agents.claude_code.reader import ClaudeReader, blocks
from agent_git.agents.shared import driver, jsonl
from agent_git.findings import Message
from agent_git.formats.fields import Row, prose, timestamp, total

# Claude Code logs these as the user's messages, though nobody typed them.
_NOT_TYPED = ("<command-", "<local-command-", "<task-notification>", "[Request interrupted")
_GENERATED_FLAGS = ("isMeta", "isCompactSummary", "isSidechain")
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def messages(log: str, conversation: str) -> Iterator[Message]:
    return driver.messages(_TranscriptReader(log), jsonl.rows(log, _may_be_told), conversation)


def _may_be_told(line: bytes) -> bool:
    """Results are most of a log's bytes, and no part of a transcript."""
    return b'"tool_result"' not in line or b'"assistant"' in line


class _TranscriptReader(ClaudeReader):
    def __init__(self, log: str) -> None:
        super().__init__(log)
        self._messages_met: set[str] = set()
        self._tokens_counted: dict[str, tuple[int, int]] = {}  # for each response

    def translate_message(self, message: Row) -> Iterator[Message]:
        if message.get("uuid") in self._messages_met:
            return
        if message.get("uuid"):
            self._messages_met.add(message["uuid"])
        words, time = prose(message["message"]["content"]), timestamp(message["timestamp"])
        if message["type"] == "user":
            if _is_prompt(message) and (typed := _as_typed(words)):
                yield Message("user", typed, time)
            return
        told = [self.reply(words, time)] if words else []
        told += [call.message() for call in self.new_calls(message)]
        if told:
            sent, received = self._uncounted_tokens(message)
            yield told[0]._replace(input_tokens=sent, output_tokens=received)
            yield from told[1:]

    def _uncounted_tokens(self, message: Row) -> tuple[int, int]:
        """Every row of a response repeats its usage, and the output count may still be growing."""
        response = message["message"].get("id") or message["timestamp"]
        usage = message["message"].get("usage")
        sent_before, received_before = self._tokens_counted.get(response, (0, 0))
        sent = max(sent_before, total(usage, *_INPUT_TOKENS))
        received = max(received_before, total(usage, "output_tokens"))
        self._tokens_counted[response] = sent, received
        return sent - sent_before, received - received_before


def _is_prompt(message: Row) -> bool:
    is_generated = any(message.get(flag) for flag in _GENERATED_FLAGS)
    return not is_generated and not blocks(message, "tool_result")


def _as_typed(words: str) -> str:
    """A slash command that opens with its message goes to the model, and so is a prompt."""
    if words.startswith("<command-message>"):
        name = words.partition("<command-name>")[2].partition("<")[0]
        arguments = words.partition("<command-args>")[2].rpartition("</command-args>")[0]
        return f"{name} {arguments}".strip()
    return "" if words.startswith(_NOT_TYPED) else words
