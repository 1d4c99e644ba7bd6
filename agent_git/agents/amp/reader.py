"""Amp: `threads/T-<id>.json`, which only older releases keep on the user's machine."""

import os
from collections.abc import Iterator

from agent_git.agents.amp import AGENT
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import stores, thread, tools
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.mentions import Mentions
from agent_git.agents.shared.stores import dig, items
from agent_git.agents.shared.thread import Answered, Asked, Event
from agent_git.agents.shared.tools import Outcome, Reader, Use
from agent_git.formats import patches
from agent_git.formats.fields import absolute, count, model_name, prose, text, timestamp
from agent_git.model import Call, Edit, Finding, Message, PossibleEdit, Skip

_OUTCOMES: dict[str, Outcome] = {
    "done": "done",
    "error": "failed",
    "rejected-by-user": "failed",
    "cancelled": "unsure",
    **dict.fromkeys(("queued", "blocked-on-user", "in-progress"), "running"),
}


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    data = stores.content(log)
    document = _Thread(log, stores.decode(data))
    if not (scope.overlaps(document.cwd) or Mentions(scope, document.cwd).found_in(data)):
        return
    if not isinstance(document.fields.get("messages"), list):
        yield Skip("a thread without a list of messages")
    found = thread.findings(AGENT, document.name, document.records(), _READERS)
    yield from tools.involved(found, document.cwd, scope, {})


def messages(log: str, conversation: str) -> Iterator[Message]:
    return thread.messages(_Thread(log, stores.decode(stores.content(log))).records())


class _Thread:
    def __init__(self, log: str, fields: Row) -> None:
        self.fields = fields
        self.name = str(fields.get("id") or os.path.basename(log).removesuffix(".json"))
        self.stamp = fields.get("created")  # the latest time met: older replies have none
        start = dig(fields, "env", "initial")
        tags = (str(tag).partition("model:") for tag in items(start, "tags"))
        self.model = next((name for _, found, name in tags if found), None)
        try:
            self.cwd = absolute(dig(start, "trees", 0, "uri"))
        except (TypeError, ValueError):
            self.cwd = os.path.dirname(log)  # relative paths then match nothing

    def records(self) -> Iterator[Iterator[Event]]:
        return map(self._events, items(self.fields, "messages"))

    def _events(self, message: Row) -> Iterator[Event]:
        usage = message.get("usage")
        self.stamp = dig(usage, "timestamp") or dig(message, "meta", "sentAt") or self.stamp
        time, model = timestamp(self.stamp), model_name(dig(usage, "model") or self.model)
        said = prose(message["content"])
        if message["role"] == "assistant":
            keys = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
            sent = count(dig(usage, "totalInputTokens")) or sum(count(dig(usage, k)) for k in keys)
            made = count(dig(usage, "outputTokens"))
            yield Message("assistant", said, time, model, None, sent, made)
        elif message["role"] == "user" and said:
            yield Message("user", said, time)
        for block in message["content"]:
            if dig(block, "type") == "tool_use":
                call = Call(AGENT, self.name, tools.call_id(block["id"], time), time, model)
                yield Asked(block["id"], Use(call, text(block["name"]), block["input"], self.cwd))
            elif dig(block, "type") == "tool_result":
                run = block["run"]
                outcome = _OUTCOMES.get(str(run.get("status")))
                if outcome == "done" and dig(run, "result", "exitCode"):
                    outcome = "exited"
                yield Answered(text(block["toolUseID"]), outcome, run)


def _edit(use: Use) -> Iterator[Edit]:
    diff = dig(use.result, "result", "diff")
    if isinstance(diff, str) and (hunks := patches.unified_hunks(diff)):
        yield Edit(use.call, use.path, hunks=hunks)
    else:
        yield from tools.replace(use)


def _unshown(use: Use) -> Iterator[PossibleEdit]:
    """A sub-agent's edits, and what an undo or a formatter wrote, are not in the thread."""
    tracked = tuple(absolute(uri, use.cwd) for uri in items(use.result, "trackFiles"))
    yield PossibleEdit(use.call, tracked or (use.path if use.arg("path") else use.cwd,))


_READERS: dict[str, Reader] = {
    "create_file": tools.write,
    "edit_file": _edit,
    "apply_patch": tools.patch,
    "Bash": tools.command,
    "shell_command": tools.command,
    **dict.fromkeys(("Task", "undo_edit", "format_file"), _unshown),
}
