"""pi: `sessions/--<folder>--/*.jsonl`. Abandoned branches count: their edits reached the disk."""

import json
import re
from collections.abc import Iterator

from agent_git.agents.pi import AGENT
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl, tools
from agent_git.agents.shared.call_reader import ToolLog
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.stores import dig
from agent_git.agents.shared.tools import Outcome, Reader, Use
from agent_git.formats.fields import absolute, count, model_name, prose, text, timestamp
from agent_git.model import Call, Edit, Finding, Hunk, Message


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    return _Session(log, cursor, scope).read()


def messages(log: str, conversation: str) -> Iterator[Message]:
    def parse(row: Row) -> Iterator[Message]:
        message, time = row["message"], timestamp(row["timestamp"])
        said = prose(message["content"])
        if message["role"] == "user":
            yield Message("user", said, time)
        elif message["role"] == "assistant":
            keys = ("output", "input", "cacheRead", "cacheWrite")
            made, *sent = (count(dig(message, "usage", key)) for key in keys)
            yield Message("assistant", said, time, _model(row), None, sum(sent), made)
            for block in _calls(row):
                yield _use(row, block, conversation, "").message()

    return jsonl.messages(log, parse)


def _calls(row: Row) -> list[Row]:
    blocks = row["message"].get("content")
    return [b for b in blocks if dig(b, "type") == "toolCall"] if isinstance(blocks, list) else []


def _model(row: Row) -> str | None:
    return model_name(row["message"].get("model"), row["message"].get("provider"))


def _use(row: Row, block: Row, conversation: str, cwd: str) -> Use:
    time, args = timestamp(row["timestamp"]), block.get("arguments")
    if isinstance(dig(args, "path"), str):
        args = block["arguments"] | {"path": block["arguments"]["path"].removeprefix("@")}
    call = Call(AGENT, conversation, tools.call_id(block["id"], time), time, _model(row))
    return Use(call, text(block["name"]), args, cwd)


def _outcome(tool: str, result: Row) -> Outcome | None:
    if result.get("isError") is not True:
        return "done" if result.get("isError") is False else None
    if tool != "bash":
        return "failed"
    # Otherwise it timed out, was aborted, or was blocked by an extension.
    return "exited" if "exited with code" in prose(result.get("content")) else "unsure"


def _is_whole(use: Use, result: Row) -> bool:
    cut = re.search(r"(?m)^\[.*(offset=\d|exceeds).*\]\Z", prose(result.get("content")))
    return not cut and use.arg("offset") in (None, 0, 1)


def _edit(use: Use) -> Iterator[Edit]:
    """Prefer the result's diff: it has whole lines, and shows what a loose match replaced."""
    diff = dig(use.result, "diff")
    if isinstance(diff, str) and (hunks := tuple(_hunks(diff))):
        yield Edit(use.call, use.path, hunks=hunks)
    elif isinstance(use.arg("edits"), str):
        decoded = use.args | {"edits": json.loads(use.args["edits"])}
        yield from tools.replace(use._replace(args=decoded))
    else:
        yield from tools.replace(use)


def _hunks(diff: str) -> Iterator[Hunk]:
    """Read rows of a sign, a line number and the text. `...` stands for a gap."""
    for run in re.split(r"(?m)^ +\.\.\.$", diff):
        rows = re.findall(r"(?m)^([-+ ]) *\d+ (.*)$", run)
        before, after = ("".join(f"{t}\n" for sign, t in rows if sign != other) for other in "+-")
        if before != after:
            yield Hunk(before, after)


_READERS: dict[str, Reader] = {"write": tools.write, "edit": _edit, "bash": tools.command}


class _Session(ToolLog):
    agent = AGENT
    readers = _READERS

    def wanted(self, line: bytes) -> bool:
        return b"toolCall" in line or b'"session"' in line

    def parse(self, row: Row) -> Iterator[Finding]:
        if row.get("type") == "session":
            self.cursor.update(conversation=text(row["id"]), cwd=absolute(row["cwd"]))
        elif row.get("type") == "message":
            # Should the first row be damaged, the file's name still ends with the session's id.
            name = self.cursor.setdefault("conversation", self.log[:-6].rpartition("_")[2])
            for block in _calls(row):
                self.asked(_use(row, block, name, self.cursor.get("cwd", "")))
                if block["name"] == "write":
                    self.cursor.setdefault("writes", {})[block["id"]] = jsonl.offset(self.cursor)
            if row["message"]["role"] == "toolResult":
                yield from self._finish(row["message"], row["message"]["toolCallId"])

    def _finish(self, result: Row, logged_id: str) -> Iterator[Finding]:
        use = self.answered(logged_id)
        use = use._replace(outcome=_outcome(use.tool, result), result=result.get("details"))
        yield from tools.overwrites(tools.findings(use, self.readers), self._earlier)
        # For each file, the row that last showed it whole: a write's call or a read's result.
        whole = self.cursor.setdefault("whole", {})
        written = self.cursor.get("writes", {}).pop(logged_id, None)
        if use.outcome == "done" and written and use.arg("content") is not None:
            whole[use.path] = [written, logged_id]
        elif use.outcome == "done" and use.tool == "read" and _is_whole(use, result):
            whole[use.path] = [jsonl.offset(self.cursor), logged_id]

    def _earlier(self, path: str) -> str | None:
        if not (place := dig(self.cursor, "whole", path)):
            return None
        row = jsonl.row_at(self.log, place[0])
        written = [b["arguments"]["content"] for b in _calls(row) if b["id"] == place[1]]
        return prose(written[0] if written else row["message"]["content"])
