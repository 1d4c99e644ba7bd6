"""Rebuilds a VS Code chat from its file, which is one object or a list of changes to one."""

import json
from collections.abc import Iterator
from typing import Any

from agent_git.agents.shared import jsonl
from agent_git.agents.shared.jsonl import MAX_ROW_BYTES
from agent_git.findings import Finding, Skip
from agent_git.formats.fields import UNREADABLE, Row, list_at

_WHOLE, _SET, _PUSH, _DELETE = range(4)  # the kinds of change


def load(log: str) -> tuple[Row, list[Finding]]:
    """Return a chat, and a Skip for each part of it that could not be read."""
    if log.endswith(".json"):
        try:
            with open(log, "rb") as file:
                return dict(json.loads(file.read(MAX_ROW_BYTES))), []
        except (OSError, *UNREADABLE):
            return {}, [Skip(f"a chat that is not a JSON object under {MAX_ROW_BYTES >> 20} MiB")]
    chat: Row = {}
    skips = list(jsonl.Log(log, {}).findings(lambda change: _apply(chat, change)))
    return chat, skips


def response_parts(request: Row, kind: str | None) -> list[Row]:
    """Pick the parts of one kind from a request's response. Plain text has no kind."""
    parts = list_at(request, "response")
    return [part for part in parts if isinstance(part, dict) and part.get("kind") == kind]


def _apply(chat: Row, change: Row) -> Iterator[Skip]:
    """In a change, `k` is the path of keys to a member, `v` its value, and `i` a length."""
    if change["kind"] == _WHOLE:
        whole = dict(change["v"])
        chat.clear()
        chat.update(whole)
        return
    *outer_keys, key = change["k"]
    parent: Any = chat
    for outer_key in outer_keys:
        parent = parent[outer_key]
    if change["kind"] == _SET:
        parent[key] = change.get("v")
    elif change["kind"] == _PUSH:
        items = parent.setdefault(key, []) if isinstance(parent, dict) else parent[key]
        del items[change.get("i", len(items)) :]
        items.extend(change.get("v") or ())
    elif change["kind"] == _DELETE:
        parent[key] = None
    else:
        yield Skip("an unknown kind of change to a chat")
