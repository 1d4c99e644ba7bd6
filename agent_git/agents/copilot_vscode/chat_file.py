"""Rebuild a VS Code chat session from its file: one object, or a list of changes to one."""

import json
from collections.abc import Iterator
from typing import Any

from agent_git.agents.shared import jsonl
from agent_git.agents.shared.jsonl import MAX_ROW_BYTES, Row
from agent_git.formats.fields import UNREADABLE
from agent_git.model import Finding, Skip

_WHOLE, _SET, _PUSH, _DELETE = range(4)


def load(log: str) -> tuple[Row, list[Finding]]:
    """Return a session's state, and a Skip for each part that could not be read."""
    if log.endswith(".json"):
        try:
            with open(log, "rb") as file:
                return dict(json.loads(file.read(MAX_ROW_BYTES))), []
        except (OSError, *UNREADABLE):
            return {}, [Skip(f"a chat that is not a JSON object under {MAX_ROW_BYTES >> 20} MiB")]
    state: Row = {}
    skips = list(jsonl.findings(log, {}, lambda change: _apply(state, change)))
    return state, skips


def _apply(state: Row, change: Row) -> Iterator[Finding]:
    if change["kind"] == _WHOLE:
        whole = dict(change["v"])
        state.clear()
        state.update(whole)
        return
    *route, key = change["k"]
    parent: Any = state
    for step in route:
        parent = parent[step]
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
