"""The messages inside Claude Code's rows."""

from collections.abc import Iterator

from agent_git.agents.shared.jsonl import Row
from agent_git.formats.fields import count, model_name, prose, text, timestamp, tool_summary
from agent_git.model import Message

_ECHOES = ("<command-", "<local-command-", "<task-notification>", "[Request interrupted")
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def unfold(row: Row) -> list[Row]:
    """Return the messages in a row: itself, or those of a subagent that reports through it."""
    if row.get("type") == "progress" and row["data"].get("type") == "agent_progress":
        outer = {key: row[key] for key in ("cwd", "sessionId", "timestamp") if key in row}
        inner = [*(row["data"].get("normalizedMessages") or ()), row["data"]["message"]]
        rows = [{**outer, **each, "isSidechain": True} for each in inner]
    else:
        rows = [row]
    return [each for each in rows if each.get("type") in ("user", "assistant")]


def blocks(row: Row, kind: str) -> list[Row]:
    content = row["message"]["content"]
    if isinstance(content, str):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") == kind]


class Turns:
    """Turns rows into messages, saying each thing once."""

    def __init__(self, conversation: str) -> None:
        self.conversation = conversation
        self.told: set[str] = set()
        self.counted: dict[str, tuple[int, int]] = {}

    def parse(self, outer: Row) -> Iterator[Message]:
        for row in unfold(outer):
            if row.get("sessionId") != self.conversation or row.get("uuid") in self.told:
                continue
            if row.get("uuid"):
                self.told.add(row["uuid"])
            words = prose(row["message"]["content"])
            if row["type"] == "assistant":
                yield from self._response(row, words)
            elif (typed := _as_typed(words)) and _is_typed(row):
                yield Message("user", typed, timestamp(row["timestamp"]))

    def _response(self, row: Row, words: str) -> Iterator[Message]:
        message = row["message"]
        turn = Message(
            "assistant", words, timestamp(row["timestamp"]), model_name(message["model"])
        )
        turns = [turn] if words else []
        for block in blocks(row, "tool_use"):
            if text(block["id"]) not in self.told:
                self.told.add(block["id"])
                summary = tool_summary(block["name"], block.get("input"))
                turns.append(turn._replace(role="tool", text=summary, call_id=block["id"]))
        if turns:
            # Every row of a response repeats its usage, and the output count may still be growing.
            usage, key = message.get("usage") or {}, message.get("id") or row["timestamp"]
            was_in, was_out = self.counted.get(key, (0, 0))
            now_in = max(was_in, sum(count(usage.get(name)) for name in _INPUT_TOKENS))
            now_out = max(was_out, count(usage.get("output_tokens")))
            self.counted[key] = now_in, now_out
            yield turns[0]._replace(input_tokens=now_in - was_in, output_tokens=now_out - was_out)
            yield from turns[1:]


def _as_typed(words: str) -> str:
    """A slash command that opens with its message goes to the model, and so is a prompt."""
    if words.startswith("<command-message>"):
        name, given = (words.partition(f"<command-{tag}>")[2] for tag in ("name", "args"))
        return f"{name.partition('<')[0]} {given.rpartition('</command-args>')[0]}".strip()
    return "" if words.startswith(_ECHOES) else words


def _is_typed(row: Row) -> bool:
    generated = any(row.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))
    return not generated and not blocks(row, "tool_result")
